/// \file
/// The constants of the GPU regimes. Measurements are from an H100, with 1 GiB of floats.
#pragma once

#include <cstdint>

namespace kograd::impl::gpu_tuning {

// Rows in registers

/// Warps do not cooperate here, so small teams only let a multiprocessor refill sooner.
inline constexpr int register_team_size = 128;

/// The most that a lane holds. With its other registers, four teams still fit a multiprocessor.
inline constexpr int max_lane_key_bytes = 256;

/// The registers of a thread that holds so many bytes of keys: about 40 more than those take.
inline constexpr int registers_with_keys(const int key_bytes) {
  if (key_bytes <= 96) {
    return key_bytes <= 48 ? 48 : 64;
  }
  return key_bytes <= 128 ? 72 : (key_bytes <= 208 ? 96 : 128);
}

/// A lane that only runs a network needs fewer (interleaved rows of 64: 0.425 ms against 0.438).
inline constexpr int wide_network_registers = 80;

/// Contiguous rows whose stride is a multiple of this reach the network through scratch: loaded
/// directly, they meet in a few banks of the L1 cache (rows of 32: 2.5 times the time). For all
/// others the cache transposes faster than scratch does.
inline constexpr int staged_stride_bytes = 64;

/// A row that a whole team probes: the keys in a thread, and the most threads. Two teams with
/// 32-bit keys fit a multiprocessor; one alone idles while it loads, and streaming is then faster
/// (16384 floats: 0.69 ms against 0.94). For doubles it is not (0.79 against 0.68).
inline constexpr int team_probe_keys(const int key_bytes) { return key_bytes == 4 ? 48 : 32; }
inline constexpr int max_team_probe_threads(const int key_bytes) {
  return key_bytes == 4 ? 320 : 512;
}

/// The bins of a row in registers, for each of its threads; 512 threads have scratch for fewer.
/// With these numbers, the 16-byte accesses of neighbouring threads meet in no bank.
inline constexpr int bins_per_thread(const int max_threads) { return max_threads > 320 ? 12 : 20; }

/// A warp probes without a histogram if so many of 32 pairs of samples share a bin: ties or
/// outliers then leave the bins no use (30% of 1e30: 0.57 ms against 0.78).
inline constexpr int crowded_sample_pairs = 6;

/// The most keys around a target that one warp of a team sorts.
inline constexpr int guided_candidates = 64;

/// Longer interleaved rows need more lanes, each of which loads from another cache line, and that
/// outruns the L1 cache (1024: 1.40 ms against 1.07 for a streaming team).
inline constexpr int max_interleaved_register_length = 768;

// Streamed rows

inline constexpr int stream_team_size = 256;

/// The least registers that any of these kernels is held to.
inline constexpr int stream_registers = 64;

/// A team that stores a sample or survivors reserves this much scratch for its searches.
inline constexpr int search_scratch_bytes = 6 * 1024;

/// A team that builds histograms may run `max_team_searches` searches, so it reserves more.
inline constexpr int max_search_scratch_bytes = 10 * 1024;

/// Loads that a thread has in flight, in bytes of keys. With 1024 resident threads that is twice
/// the 32 KB for each multiprocessor that saturate the memory.
inline constexpr int batch_bytes = 64;

/// Interleaved rows that one team takes together: a cache line of keys. With a sector's worth, rows
/// of 16384 take twice the time.
inline constexpr int team_across_bytes = 128;

/// But fewer, if there would not be a team for every multiprocessor.
inline constexpr int threads_per_least_team = 2048;

/// And half as many for several targets in longer rows, whose bins would overflow (three of 16384:
/// 1.55 ms against 2.2).
inline constexpr int max_whole_line_length = 2048;

/// Bins of a team for one search; of a team in all; and the keys of a row for each bin of a search.
/// With four times the keys, many bins hold too many to collect, and the row is read a third time.
inline constexpr int log2_team_bins = 10;
inline constexpr int log2_max_team_bins = 13;
inline constexpr int keys_per_bin = 8;

/// The searches that share a team's reads and its bins: three for each row of a cache line. One row
/// has fewer, as each costs 5 instructions for every key.
inline constexpr int max_team_searches(const int key_bytes) {
  return 3 * team_across_bytes / key_bytes;
}
inline constexpr int max_team_targets = 8;

/// Up to this length the L2 cache serves a second read faster than a team searches a sample.
inline constexpr int max_reread_length = 20 * 1024;

/// Scratch for the survivors of a team's row, and the least sample. A smaller one leaves more
/// survivors than it saves.
inline constexpr int team_survivor_bytes = 32 * 1024;
inline constexpr int min_team_samples = 1024;

/// Half the width of a bracket, in standard deviations of a sample rank. A team that misses reads
/// one row again: 1 in 400. A filter that misses delays the whole call: 1 in 60 calls, at most, up
/// to 256 rows. The small sample only places a histogram, so its bracket may be generous.
inline constexpr float team_deviations = 3;
inline constexpr float small_sample_deviations = 4;
inline constexpr float filter_deviations(const std::int64_t rows) { return rows <= 32 ? 3.5F : 4; }

/// Room for survivors beyond their expected number, in standard deviations.
inline constexpr double survivor_deviations = 5;

// The filter

/// For shorter rows, the sample that keeps the survivors under a tenth of the input would itself
/// touch most of the row.
inline constexpr std::int64_t min_filtered_row_bytes = std::int64_t{512} << 10;

/// But the filter starts sooner for interleaved rows, which share the cache lines of their samples
/// (49152: 0.91 ms against 1.6), and for rows that would leave most multiprocessors without a team.
inline constexpr std::int64_t min_early_filtered_row_bytes = std::int64_t{160} << 10;
inline constexpr int threads_per_few_rows = 16384;

/// The sample must fit scratch. It costs a 64-byte access for each element and a survivor three
/// accesses of its size, so the large one pays from the given row size.
inline constexpr int min_filter_samples = 4096;
inline constexpr int max_filter_sample_bytes = 32 * 1024;
inline constexpr std::int64_t min_large_sample_row_bytes = std::int64_t{8} << 20;
inline constexpr int max_sample_team_size = 1024;

/// Where the GPU has room, 16 teams draw a sample each in the time of one. The median of their ends
/// scatters a third as much as each does, which leaves a third of the survivors.
inline constexpr int log2_many_draws = 4;
inline constexpr float deviation_of_many_draws = 0.32F;
inline constexpr std::int64_t min_many_draws_row_bytes = std::int64_t{128} << 20;

/// Scratch for the survivors of one team, and the keys that it reads: twice the room that the least
/// sample needs on average.
inline constexpr int filter_survivor_bytes = 16 * 1024;
inline constexpr int filter_tile_bytes = 128 * 1024;

/// A team reads twice that of one row if its survivors then fill no more than this part of scratch,
/// on average: starting and ending it cost a sixth of the time for three targets.
inline constexpr double max_filter_load = 0.85;

/// Targets that one read serves, and the scratch for each if there are several. Every target takes
/// registers, scratch and its own survivors in the workspace.
inline constexpr int max_filter_targets = 3;
inline constexpr int shared_filter_survivor_bytes = 12 * 1024;

/// Keeps the notes on segments under 1% of the input.
inline constexpr int min_noted_segment_bytes = 4096;

/// Large teams, so that few histograms have to be added up.
inline constexpr int round_team_size = 512;

// The gradient

/// Elements for each thread, over which it spreads the cost of finding its row and takers.
inline constexpr int grad_thread_elements = 32;

/// From this row length and this size of all, a dense gradient whose tiles are not ranges of memory
/// is zeroed as one range. The takers then cost a sector each, and a second launch.
inline constexpr int min_flat_zero_row_bytes = 512;
inline constexpr std::int64_t min_flat_zero_bytes = std::int64_t{8} << 20;

/// Elements that one team writes when a row is split.
inline constexpr int grad_tile = 32 * 1024;

}  // namespace kograd::impl::gpu_tuning
