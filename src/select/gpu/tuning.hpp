/// \file
/// The constants of the GPU regimes. Measurements are from an H100.
#pragma once

#include <cstdint>

namespace kograd::impl::gpu_tuning {

/// Threads in a team of the regimes that keep a row in registers. Warps do not cooperate there, so
/// small teams only let a multiprocessor refill sooner.
inline constexpr int register_team_size = 128;

/// Resident teams that the compiler must allow for, given the bytes of keys in each thread: as many
/// as leave it about 40 more registers.
inline constexpr int min_register_teams(const int key_bytes) {
  return key_bytes <= 48
             ? 10
             : (key_bytes <= 96 ? 8 : (key_bytes <= 128 ? 7 : (key_bytes <= 192 ? 5 : 4)));
}

/// Threads in a team of the regimes that stream a row.
inline constexpr int stream_team_size = 256;

/// Loads that a streaming thread has in flight, in bytes of keys. With 1024 resident threads that
/// is twice the 32 KB per multiprocessor that saturate the memory.
inline constexpr int batch_bytes = 64;

/// Contiguous rows from this many bytes reach the network through scratch. Below it, the cache
/// serves the scattered loads of a warp faster than a transposition would.
inline constexpr int min_staged_row_bytes = 40;

/// Interleaved rows are probed in registers up to this length. Longer ones need more lanes, each of
/// which loads from another cache line, and that outruns the L1 cache.
inline constexpr int max_interleaved_probe_length = 512;

/// Interleaved rows that one team selects together, in bytes: a whole sector.
inline constexpr int team_across_bytes = 32;

/// Scratch for the survivors of a row in the team regime, which leaves room for 6 teams.
inline constexpr int team_survivor_bytes = 32 * 1024;

/// Contiguous rows from this size keep their survivors in scratch, and are read once. Shorter ones
/// would spend longer on the sample than on a second read, which the L2 cache serves.
inline constexpr std::int64_t min_kept_row_bytes = 64 * 1024;

/// Rows from this size take the filter regime. For shorter ones the sample that keeps the survivors
/// under a tenth of the input would itself touch most of the row.
inline constexpr std::int64_t min_filtered_row_bytes = 512 * 1024;

/// Half the width of a bracket, in standard deviations of a sample rank. A team that misses
/// re-reads one row from the cache (1 in 400); a filter that misses delays the call (1 in 16000).
inline constexpr float team_deviations = 3;
inline constexpr float filter_deviations = 4;

/// Room for survivors over their expected number: five standard deviations.
inline constexpr double survivor_margin = 1.3;

/// The sample of a filtered row, which must fit scratch.
inline constexpr int min_filter_samples = 4096;
inline constexpr int max_filter_sample_bytes = 32 * 1024;
inline constexpr std::int64_t min_large_sample_row_bytes = 4 << 20;

/// Scratch for the survivors of one team of the filter, and the keys that it reads: twice the room
/// that the least sample needs on average.
inline constexpr int filter_survivor_bytes = 16 * 1024;
inline constexpr int filter_tile_bytes = 128 * 1024;

/// Elements that one team of the gradient writes when a row is split.
inline constexpr int grad_tile = 32 * 1024;

}  // namespace kograd::impl::gpu_tuning
