/// \file
/// The tuning constants of the GPU regimes. Measurements are from an H100, on 1 GiB of floats.
#pragma once

#include <cstdint>

namespace kograd::impl::select::gpu::tuning {

// Rows in registers

/// Threads in a team whose rows each fit one warp. Such warps do not cooperate, and small teams let
/// a multiprocessor start new ones sooner.
inline constexpr int register_team_size = 128;

/// The most bytes of keys that one lane holds. With its other registers, four teams still fit a
/// multiprocessor.
inline constexpr int max_lane_key_bytes = 256;

/// The register limit of a thread that holds `key_bytes` of keys: about 40 more than the keys take.
inline constexpr int registers_with_keys(const int key_bytes) {
  if (key_bytes <= 96) {
    return key_bytes <= 48 ? 48 : 64;
  }
  return key_bytes <= 128 ? 72 : (key_bytes <= 208 ? 96 : 128);
}

/// The register limit of a lane that only runs a long network, which needs fewer (interleaved rows
/// of 64: 0.425 ms against 0.438).
inline constexpr int wide_network_registers = 80;

/// Contiguous rows are staged in shared memory if their stride is a multiple of this many bytes.
/// Loaded directly, they would meet in a few banks of the L1 cache (rows of 32 take 2.5 times as
/// long). At all other strides the cache transposes faster than shared memory does.
inline constexpr int staged_stride_bytes = 64;

/// The keys that each thread holds in bucket select.
inline constexpr int bucket_keys_per_thread(const int key_bytes) {
  return key_bytes == 4 ? 48 : 32;
}

/// The most threads in a team of bucket select. With 32-bit keys, two such teams fit a
/// multiprocessor. A single larger team would idle while it loads, and radix select is then faster
/// (16384 floats: 0.69 ms against 0.94). For doubles it is not (0.79 against 0.68).
inline constexpr int max_bucket_team_size(const int key_bytes) {
  return key_bytes == 4 ? 320 : 512;
}

/// The histogram bins for each thread that holds part of a row. A team of 512 has shared memory for
/// fewer. With these numbers, the 16-byte accesses of neighbouring threads have no bank conflicts.
inline constexpr int bins_per_thread(const int max_threads) { return max_threads > 320 ? 12 : 20; }

/// A warp skips the histogram if this many of 32 pairs of samples share a bin, because ties or
/// outliers then make the bins useless (30% of the values at 1e30: 0.57 ms against 0.78).
inline constexpr int crowded_sample_pairs = 6;

/// The most keys in a bucket that one warp sorts.
inline constexpr int bucket_capacity = 64;

/// The longest interleaved rows, in elements, that are loaded into registers. Longer ones need more
/// lanes, each of which loads from a different cache line, and that overruns the L1 cache (rows of
/// 1024: 1.40 ms against 1.07 for radix select).
inline constexpr int max_interleaved_register_length = 768;

// Rows that are streamed from memory

/// Threads in a team that streams rows.
inline constexpr int stream_team_size = 256;

/// The lowest register limit among the streaming kernels, from which their shared memory is
/// budgeted.
inline constexpr int stream_registers = 64;

/// Bytes of shared memory that a team with a sample or candidates reserves for everything else. The
/// kernels assert that it is enough.
inline constexpr int search_scratch_bytes = 6 * 1024;

/// Bytes of shared memory that a team with large histograms reserves beside the bins, for up to
/// `max_team_searches` searches. RadixSelect asserts that it is enough.
inline constexpr int max_search_scratch_bytes = 10 * 1024;

/// Bytes of keys that a thread loads at once. With 1024 resident threads, that is twice the 32 KB
/// in flight on each multiprocessor that saturate the memory.
inline constexpr int batch_bytes = 64;

/// The width of a tile of interleaved rows, in bytes of keys: one cache line. With the width of a
/// sector, rows of 16384 take twice as long.
inline constexpr int tile_width_bytes = 128;

/// The most rows in such a tile.
inline constexpr int max_tile_rows(const int key_bytes) { return tile_width_bytes / key_bytes; }

/// The tile gets narrower until there is a team for this many resident threads, so that every
/// multiprocessor has one.
inline constexpr int threads_per_least_team = 2048;

/// The longest rows, in elements, that get a full tile for several queries. Longer ones get half,
/// or their bins would overflow (three queries in rows of 16384: 1.55 ms against 2.2).
inline constexpr int max_whole_line_length = 2048;

/// The histogram bins that a team has for one search.
inline constexpr int log2_team_bins = 10;

/// The most bins that a team has for all its searches.
inline constexpr int log2_max_team_bins = 13;

/// The keys of a row for each bin of a search. With four times as many, a bin often holds too many
/// to collect, and the row is read a third time.
inline constexpr int keys_per_bin = 8;

/// The most searches that share a team's reads and its bins: three for each row of a full tile.
inline constexpr int max_team_searches(const int key_bytes) { return 3 * max_tile_rows(key_bytes); }

/// The most queries that a team takes in one row. Each costs 5 instructions for every key.
inline constexpr int max_team_queries = 8;

/// The longest rows, in elements, that radix select always reads twice. Up to here the L2 cache
/// serves the second read faster than a team finds a bracket in a sample.
inline constexpr int max_reread_length = 20 * 1024;

/// Bytes of shared memory for the candidates of a row that one team filters.
inline constexpr int team_candidate_bytes = 32 * 1024;

/// The smallest sample of such a row, in keys. A smaller one adds more candidates than it saves.
inline constexpr int min_team_samples = 1024;

/// Half the width of a team's bracket, in standard deviations of a rank in the sample. It misses in
/// 1 of 400 rows, and the team then reads that row again.
inline constexpr float team_deviations = 3;

/// The same for the small sample. That only places a histogram, so its bracket may be generous.
inline constexpr float small_sample_deviations = 4;

/// The same for sample select, where a miss delays the whole call. With up to 256 rows, that
/// happens in at most 1 of 60 calls.
inline constexpr float filter_deviations(const std::int64_t rows) { return rows <= 32 ? 3.5F : 4; }

/// Room for candidates beyond their expected number, in standard deviations.
inline constexpr double candidate_deviations = 5;

// Sample select

/// The shortest rows for sample select, in bytes. In shorter ones, a sample that keeps the
/// candidates under a tenth of the input would itself touch most of the row.
inline constexpr std::int64_t min_filtered_row_bytes = std::int64_t{512} << 10;

/// The same for few rows, and for interleaved rows, whose samples share their cache lines (rows of
/// 49152: 0.91 ms against 1.6).
inline constexpr std::int64_t min_early_filtered_row_bytes = std::int64_t{160} << 10;

/// Rows count as few if each has this many resident threads. With a team for each row, most
/// multiprocessors would then have none.
inline constexpr int threads_per_few_rows = 16384;

/// The size of the usual sample, in keys.
inline constexpr int min_filter_samples = 4096;

/// The size of the large sample, in bytes. It must fit shared memory.
inline constexpr int max_filter_sample_bytes = 32 * 1024;

/// The shortest rows, in bytes, that get the large sample. A sampled element costs a 64-byte
/// access, and a candidate costs three accesses of its own size, so it pays from here on.
inline constexpr std::int64_t min_large_sample_row_bytes = std::int64_t{8} << 20;

/// The most threads in a team that draws a sample.
inline constexpr int max_sample_team_size = 1024;

/// Where the GPU has room, 16 teams each draw a sample of a row, in the time that one takes.
inline constexpr int log2_many_draws = 4;

/// The factor by which that narrows the bracket. The median of the 16 ends varies a third as much
/// as one end does, which leaves a third of the candidates.
inline constexpr float deviation_of_many_draws = 0.32F;

/// The shortest rows, in bytes, that get several samples.
inline constexpr std::int64_t min_many_draws_row_bytes = std::int64_t{128} << 20;

/// Bytes of shared memory for the candidates of one team of the filter: twice what the usual sample
/// leaves of a tile on average.
inline constexpr int filter_candidate_bytes = 16 * 1024;

/// Bytes of keys that one team of the filter reads.
inline constexpr int filter_tile_bytes = 128 * 1024;

/// A team with one row reads two tiles if their candidates fill at most this fraction of its buffer
/// on average. Starting and ending teams took a sixth of the time for three queries.
inline constexpr double max_filter_load = 0.85;

/// The most queries that one read serves. Each takes registers, shared memory, and its own
/// candidates in the workspace.
inline constexpr int max_filter_queries = 3;

/// Bytes of shared memory for the candidates of each query, if there are several.
inline constexpr int shared_filter_candidate_bytes = 12 * 1024;

/// The shortest segment, in bytes, if positions are wanted. It keeps the SegmentCounts under 1% of
/// the input.
inline constexpr int min_counted_segment_bytes = 4096;

/// Threads in a team of a radix pass. The teams are large, so that few histograms have to be added
/// up.
inline constexpr int round_team_size = 512;

// The gradient

/// The elements that each thread writes, over which it spreads the cost of finding its row and its
/// receivers.
inline constexpr int grad_thread_elements = 32;

/// The shortest rows, in bytes, for which a dense gradient is zeroed as one range, if its tiles are
/// not contiguous. Each receiver then costs a memory sector of its own.
inline constexpr int min_flat_zero_row_bytes = 512;

/// The smallest such gradient, in bytes, because the receivers need a second launch.
inline constexpr std::int64_t min_flat_zero_bytes = std::int64_t{8} << 20;

/// Elements that one team writes when a row is split.
inline constexpr int grad_tile = 32 * 1024;

}  // namespace kograd::impl::select::gpu::tuning
