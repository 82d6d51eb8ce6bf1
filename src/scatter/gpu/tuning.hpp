/// \file
/// Every threshold of the GPU regimes, with its reason. Times are for `float` on an H100.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kograd::impl::gpu {

/// A thread loads this many elements of a tensor before it uses one. That keeps enough bytes in
/// flight without wide loads, so that no stride or alignment is a special case.
inline constexpr int batch_length = 8;

/// The greatest team, in warps of 32.
inline constexpr int max_team_warps = 16;

/// How the points of a `scatter` or a `share` find their targets.
enum class Route : std::uint8_t { automatic, direct, lines, partition, runs };

/// Run-time values, so that tests reach every path with small tensors. None may come from the
/// device, as they decide how floating sums are grouped.
struct Tuning {
  Route route = Route::automatic;  ///< Taken wherever it can be.

  /// Kernels that stream points.
  int stream_warps = 8;

  /// Kokkos 4 offers 48 KiB, less 8 bytes a thread.
  std::size_t scratch_bytes = 44000;

  /// Warps that take turns wait for each other, so a tile is best served by a small team, with just
  /// enough warps for its scratch that they fill a multiprocessor.
  int scatter_bytes_per_warp = 5120;
  int share_bytes_per_warp = 4096;
  int tile_warps = 16;

  /// Lines that lie side by side waste most of each sector, unless a tile has 2^this of them.
  int min_group_bits = 2;

  /// A line too long for scratch is cut into parts, each of which reads all its entries. Beyond
  /// this many a partition is faster.
  int max_parts = 4;

  /// The gradient of a product reads a line's entries once for each batch of them.
  int max_product_batches = 3;

  /// Clearing and scanning a target in scratch costs about this much less than sorting a point.
  std::int64_t max_targets_per_point = 32;

  /// Few tiles are cut into about this many pieces, each long enough to pay for writing its totals.
  std::int64_t pieces = 4096;
  std::int64_t min_piece_entries = 16384;
  std::int64_t piece_entries_per_cell = 8;

  /// The same for the lists of a partition, where most pieces are launched for nothing.
  std::int64_t list_pieces = 1024;
  int max_merge_teams = 8;

  /// From here on, slices fill whole sectors, and sorting their indices alone costs little.
  std::int64_t min_wide_slice_bytes = 128;

  /// Up to here, launches cost more than points do.
  std::int64_t max_points_of_small_call = 1 << 16;

  /// What stays in the cache of every multiprocessor: half of an H100's 50 MB.
  std::int64_t cache_bytes = 24 << 20;

  /// More bins would leave each less than a sector of a team's batch.
  int sort_bits = 9;
  int sort_warps = 16;
  bool has_wide_keys = false;  ///< Even where 32 bits would do.

  /// Kernels that count for a scan use at most this many teams, which one team then scans.
  std::int64_t counting_teams = 2048;
  std::int64_t sort_counting_teams = 512;

  /// A summary stands for 2^this of the level below; a thread folds up to four times as many.
  int summary_bits = 5;

  /// A sum is cut for about this many teams, if each thread then has this many strips.
  std::int64_t sum_teams = 8192;
  std::int64_t min_sum_strips = 4;
};

}  // namespace kograd::impl::gpu
