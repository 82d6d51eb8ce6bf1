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

/// Larger teams wait longer for their turns than they save.
inline constexpr int max_tile_warps = 8;

/// The registers of a thread that works on tiles, for the simplest rules.
inline constexpr int least_tile_registers = 48;

/// A thread of the sort: its scratch holds a batch of 8-byte payloads, and its share of the bins.
inline constexpr int sort_registers = 64;
inline constexpr std::size_t sort_bytes_per_thread = 8 * batch_length + 16;

/// What memory delivers at the least.
inline constexpr int sector_bytes = 32;

/// A list is split if it is longer than this many pieces, so that only a crowded one pays for it.
inline constexpr int max_unsplit_pieces = 4;

/// A thread takes this many elements of a packed mask at a time, as the bits of a word. It lists
/// them by itself if no word of its warp has more true ones than the second.
inline constexpr int mask_word_length = 32;
inline constexpr int max_sparse_word = 6;

/// How the points of a `scatter` or a `share` find their targets.
enum class Route : std::uint8_t { automatic, direct, lines, partition, runs };

/// Run-time values, so that tests reach every path with small tensors. They decide how floating
/// sums are grouped, so none follows the size of the device; `fitted` only keeps them within its
/// limits.
struct Tuning {
  Route route = Route::automatic;  ///< Taken wherever it can be.

  /// Kernels that stream points.
  int stream_warps = 8;

  /// A run below this size is too short for a warp's strips to fill their sectors.
  std::int64_t min_run_bytes = 256;

  /// Of a tile. It fits the 48 KiB that a team gets on an NVIDIA GPU.
  std::size_t scratch_bytes = 44000;

  /// Warps that take turns wait for each other, so a tile is best served by a small team, with just
  /// enough warps for its scratch that they fill a multiprocessor.
  int scatter_bytes_per_warp = 5120;
  int share_bytes_per_warp = 4096;
  int tile_warps = max_team_warps;

  /// Short lines are grouped until they keep this many warps busy.
  int min_group_warps = 4;

  /// They are grouped along a slower axis if the fastest gives a tile fewer items than this.
  std::int64_t min_tile_items = 128;

  /// Or if it gives two lines, where scratch would hold a sector's worth.
  std::int64_t max_slots_of_woven_pairs = 768;

  /// Lines that lie side by side waste most of each sector, unless a tile has 2^this of them.
  int min_group_bits = 2;

  /// A line too long for scratch is cut into parts, each of which reads all its entries. Beyond
  /// this many a partition is faster.
  int max_parts = 4;

  /// Each part of the gradient of a product takes the turns of all entries twice.
  int max_product_parts = 2;

  /// Lines that lie side by side are transposed if they need more parts than this.
  int max_parts_side_by_side = 1;

  /// So are slices of this size that lie apart, unless most of them lose an assignment.
  std::int64_t min_copied_slice_bytes = sector_bytes;
  std::int64_t max_copied_points_per_winner = 4;

  /// And masks, if they have at most this many elements for each true one.
  std::int64_t max_copied_mask_share = 32;

  /// Copies leave lines and runs a quarter of what a point may have. A partition takes more, so it
  /// is planned against the whole.
  std::int64_t max_copied_bytes_per_point = 48;
  std::int64_t max_bytes_per_point = 64;

  /// A partition sorts each element of a slice, where runs sort only the index. It wins up to this
  /// many, but from the second number on not if most targets have a run without summaries.
  std::int64_t max_narrow_slice = 7;
  std::int64_t min_slice_of_plain_runs = 4;

  /// Runs beat lines of several parts from this size of a slice. They also beat lines that lie
  /// across the slices of the points, until targets have the second number of them each. Both
  /// gain more than their launches cost only above the third.
  std::int64_t min_slice_bytes_of_parts = 24;
  std::int64_t max_points_per_wide_run = 1024;
  std::int64_t max_points_of_any_lines = 1 << 20;

  /// With this many points for each target, it costs less that they fetch their targets' verdicts
  /// than that they get their gradients in the order of the tiles.
  std::int64_t min_points_per_verdict = 2;

  /// Clearing and scanning a target in scratch costs about this much less than sorting a point.
  std::int64_t max_targets_per_point = 32;
  std::int64_t negligible_targets = 1 << 15;

  /// Few tiles are cut into about this many pieces, each long enough to pay for writing its totals.
  std::int64_t pieces = 4096;
  std::int64_t min_piece_entries = 16384;
  std::int64_t piece_entries_per_cell = 8;

  /// A team takes some 4 us for a batch, however idle the device is. So with fewer teams than this,
  /// pieces are shorter and the tiles of a partition smaller, as far as these limits allow.
  std::int64_t min_teams = 512;
  std::int64_t min_team_entries = 4096;
  std::int64_t max_piece_bytes_per_entry = 8;

  /// Lists of this many entries are long enough to be split instead.
  std::int64_t max_entries_of_small_tile = 1 << 16;

  /// Few lists get larger teams, up to this many warps in all.
  std::int64_t min_list_warps = 4096;

  /// So many compensated steps of a `float` sum err as much as `max_float_chain` plain ones. Tiles
  /// are split so that no cell takes more.
  std::int64_t max_compensated_steps = 8192;

  /// A ScatterPlan allows less workspace, so its pieces are longer. Fewer teams than this would not
  /// beat its runs.
  std::int64_t lean_entries_per_cell = 128;
  std::int64_t min_lean_teams = 128;

  /// How many pieces the lists of a partition make, where most pieces are launched for nothing.
  std::int64_t list_pieces = 1024;
  int max_merge_teams = 8;

  /// From here on, slices fill whole sectors, and sorting their indices alone costs little.
  std::int64_t min_wide_slice_bytes = 128;

  /// What neighbouring threads write together in a run. Less fills sectors too slowly; more spreads
  /// a narrow slice over too many threads.
  std::int64_t min_stored_bytes = 16;

  /// Up to here, launches cost more than points do.
  std::int64_t max_points_of_small_call = 1 << 16;

  /// What stays in the cache of every multiprocessor: half of an H100's 50 MB.
  std::int64_t cache_bytes = 24 << 20;

  /// A team that adds integers atomically empties its table once in this many batches, if that
  /// leaves enough teams.
  std::int64_t max_tally_rounds = 4;
  std::int64_t min_tally_teams = 2048;

  /// More bins would leave each less than a sector of a team's batch.
  int sort_bits = 9;
  int sort_warps = 16;
  bool has_wide_keys = false;  ///< Even where 32 bits would do.

  /// Kernels that count for a scan use at most this many teams, which one team then scans.
  std::int64_t counting_teams = 2048;
  std::int64_t sort_counting_teams = 512;

  /// Enough teams to check indices at the speed of memory; and so few that a check which has most
  /// likely nothing to do takes no time.
  std::int64_t check_teams = 16384;
  std::int64_t idle_check_teams = 128;

  /// A summary stands for 2^this of the level below; a thread folds up to four times as many,
  /// which must not exceed `max_float_chain`.
  int summary_bits = 5;

  /// A sum is cut for about this many teams, if each thread then has this many strips.
  std::int64_t sum_teams = 8192;
  std::int64_t min_sum_strips = 4;
};

}  // namespace kograd::impl::gpu
