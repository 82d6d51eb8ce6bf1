/// \file
/// Every threshold of the GPU regimes, with its reason. Times are for `float` on an H100.
#pragma once

#include "primitives/sort/sort_params.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// The most warps of a team that works on a tile. More would wait longer for their turns than they
/// save.
inline constexpr int max_tile_warps = 8;

/// The registers of a thread that works on tiles, for the simplest rules.
inline constexpr int least_tile_registers = 48;

/// The fewest bytes that global memory delivers.
inline constexpr int sector_bytes = 32;

/// A tile's list is split only if it is longer than this many pieces, so that only crowded tiles
/// pay for the merge.
inline constexpr int max_unsplit_pieces = 4;

/// The elements of a packed mask that a thread takes at a time, as the bits of one word.
inline constexpr int mask_word_length = 32;

/// Threads list their words by themselves if no word of the warp has more true elements than this.
inline constexpr int max_sparse_word = 6;

/// How the points of a `scatter` or a `scatter_grad` find their targets.
enum class Route : std::uint8_t { automatic, direct, line_tiles, partition, segments };

/// Run-time values, so that tests reach every path with small tensors. They decide how floating
/// sums are grouped, so none follows the size of the device; `fitted` only keeps them within its
/// limits.
struct Tuning {
  /// Tests name a route here, which is then taken wherever it can be.
  Route route = Route::automatic;

  /// The warps of a team in the kernels that keep nothing in shared memory.
  int elementwise_warps = 8;

  /// A run of fewer bytes is too short for the strips of a warp to fill their sectors.
  std::int64_t min_run_bytes = 256;

  /// The shared memory of a tile. It fits the 48 KiB that a team gets on an NVIDIA GPU.
  std::size_t scratch_bytes = 44000;

  /// A tile gets one warp for this much shared memory. Warps that take turns wait for each other,
  /// so the best team is the smallest with which the tiles fill a multiprocessor.
  int scatter_bytes_per_warp = 5120;

  /// The same for a gradient.
  int grad_bytes_per_warp = 4096;

  /// The most warps of any tile's team. `fitted` lowers it to what the device allows.
  int tile_warps = max_team_warps;

  /// Short lines are grouped into one tile until they keep this many warps busy.
  int min_group_warps = 4;

  /// Lines are grouped along a slower axis if the fastest gives a tile fewer entries or slots than
  /// this.
  std::int64_t min_tile_items = 128;

  /// They are also grouped along a slower axis if the fastest has just two lines of at most this
  /// many slots. Shared memory then holds enough of them to fill a sector.
  std::int64_t max_slots_of_interleaved_pairs = 768;

  /// A tile takes at least 2 to this power of lines that lie side by side. Fewer would waste most
  /// of each sector.
  int min_group_bits = 2;

  /// The most parts that a line is cut into if it is too long for shared memory. Each part reads
  /// all entries, so with more a partition is faster.
  int max_parts = 4;

  /// The same for the gradient of a product, each part of which goes through the entries twice.
  int max_product_parts = 2;

  /// Lines that lie side by side are transposed first if they need more parts than this.
  int max_parts_side_by_side = 1;

  /// Before a segmented reduce, slices of at least this size are packed if they are not contiguous.
  std::int64_t min_copied_slice_bytes = sector_bytes;

  /// They are not packed for an assignment with more points than this for each target, as most of
  /// them are never read.
  std::int64_t max_copied_points_per_winner = 4;

  /// A mask is transposed before it is listed if it has at most this many elements for each true
  /// one.
  std::int64_t max_copied_mask_share = 32;

  /// The most workspace for packed copies, for each point. It leaves line tiles and segments a
  /// quarter of `max_bytes_per_point`.
  std::int64_t max_copied_bytes_per_point = 48;

  /// The most workspace of a partition and its copies together, for each point.
  std::int64_t max_bytes_per_point = 64;

  /// The widest slice, in elements, at which sorting the values (a partition) beats sorting only
  /// the indices (a segmented reduce).
  std::int64_t max_narrow_slice = 7;

  /// From this width the segmented reduce wins already, if most targets have a short segment.
  std::int64_t min_slice_of_short_segments = 4;

  /// From this size of a slice, a segmented reduce beats lines that need several parts.
  std::int64_t min_slice_bytes_of_parts = 24;

  /// It also beats lines that lie across the slices of the points, up to this many points for each
  /// target.
  std::int64_t max_points_per_wide_segment = 1024;

  /// Up to this many points, line tiles are taken despite those two rules, because they need fewer
  /// launches.
  std::int64_t max_points_of_any_lines = 1 << 20;

  /// From this many points for each target, the points of a partition gather their targets'
  /// gradients from a table. That costs less than writing them from the tiles.
  std::int64_t min_points_to_gather_grads = 2;

  /// With more targets than this for each point, tiles lose to sorting. Clearing and writing a
  /// target costs about this much less than sorting a point.
  std::int64_t max_targets_per_point = 32;

  /// Up to this many targets, tiles are taken however few the points are.
  std::int64_t negligible_targets = 1 << 15;

  /// If there are few tiles, they are split into about this many pieces in all.
  std::int64_t pieces = 4096;

  /// The fewest entries of a piece. A shorter one would not pay for writing its totals.
  std::int64_t min_piece_entries = 16384;

  /// For the same reason, a piece has at least this many entries for each cell.
  std::int64_t piece_entries_per_cell = 8;

  /// With fewer teams than this, pieces get shorter and the tiles of a partition smaller. A team
  /// takes some 4 us for a batch, however idle the device is.
  std::int64_t min_teams = 512;

  /// The fewest entries that a team is left with when that happens.
  std::int64_t min_team_entries = 4096;

  /// The most workspace for the totals of such short pieces, for each entry.
  std::int64_t max_piece_bytes_per_entry = 8;

  /// The tiles of a partition get no smaller if their lists have more entries than this, as those
  /// are split instead.
  std::int64_t max_entries_of_small_tile = 1 << 16;

  /// If there are few lists, their teams grow until they have this many warps in all.
  std::int64_t min_list_warps = 4096;

  /// The most steps that a cell of a `float` sum may take before its tile is split. So many
  /// compensated steps err as much as `max_float_chain` plain ones.
  std::int64_t max_compensated_steps = 8192;

  /// This replaces `piece_entries_per_cell` for a plan, which is allowed less workspace.
  std::int64_t lean_entries_per_cell = 128;

  /// The fewest teams with which tiles beat the segments of a plan.
  std::int64_t min_lean_teams = 128;

  /// The lists of a partition are cut into about this many pieces. Most of those teams find nothing
  /// to do, so there are fewer than `pieces`.
  std::int64_t list_pieces = 1024;

  /// The most teams that merge the pieces of one list.
  int max_merge_teams = 8;

  /// From this size a slice fills whole sectors, and sorting its index alone costs little.
  std::int64_t min_wide_slice_bytes = 128;

  /// The bytes that neighbouring threads of a segmented reduce write together. Fewer would fill
  /// sectors too slowly, and more would spread a narrow slice over too many threads.
  std::int64_t min_stored_bytes = 16;

  /// Up to this many points, a call's launches cost more than its points.
  std::int64_t max_points_of_small_call = 1 << 16;

  /// The bytes that stay in the cache for every multiprocessor, which is half of an H100's 50 MB.
  std::int64_t cache_bytes = 24 << 20;

  /// A team that adds integers atomically takes up to this many batches before it empties its
  /// table.
  std::int64_t max_atomic_add_rounds = 4;

  /// It takes fewer if that would leave fewer teams than this.
  std::int64_t min_atomic_add_teams = 2048;

  SortTuning sort;

  /// Forces keys of 64 bits where 32 would do.
  bool has_wide_keys = false;

  /// The most teams that count the true elements of a mask. One team then scans their counts.
  std::int64_t counting_teams = 2048;

  /// The teams that check indices, which are enough to run at the speed of memory.
  std::int64_t check_teams = 16384;

  /// The teams of a check that most likely has nothing to do. So few take no time.
  std::int64_t idle_check_teams = 128;

  /// A partial total stands for 2 to this power points, or partial totals of the level below. A
  /// thread adds up to four times as many, which must not exceed `max_float_chain`.
  int block_bits = 5;

  /// A sum over axes is cut into chunks for about this many teams.
  std::int64_t sum_teams = 8192;

  /// The fewest strips that each thread of such a sum gets.
  std::int64_t min_sum_strips = 4;
};

}  // namespace kograd::impl::scatter::gpu
