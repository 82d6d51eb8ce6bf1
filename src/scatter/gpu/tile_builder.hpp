/// \file
/// Cuts targets into tiles, for the two routes that work in them.
#pragma once

#include "scatter/gpu/tile_params.hpp"

namespace kograd::impl::scatter::gpu {

/// Some lines, each with as many entries and slots.
struct Lines {
  StridedIndexer<3> of_entries, of_slots;
  std::int64_t run_length;
  Offsets<3> entry_strides, slot_strides;
  std::int64_t entries, slots;
  std::int64_t interleaved_runs = 1;

  bool are_adjacent_for_entries() const;
  bool are_adjacent_for_slots() const;
};

class TileBuilder {
 public:
  TileBuilder(const ScatterProblem& problem, const RuleSizes& rule, const LaunchSetup& setup);

  TileParams& params() { return params_; }
  int cell_bits() const { return bit_width(max_cells_) - 1; }
  std::int64_t batch() const { return std::int64_t{params_.tiles.team_size} * batch_length; }

  /// Cuts lines into as few parts as shared memory allows, or groups them to keep a team busy.
  void cut_lines(const Lines& lines);

  /// Lowers `cell_bits` if the lists would be too few to fill a device.
  void shrink_for_lists(const Lines& lines);

  /// Cuts the keys into tiles of 2^`cell_bits`, whose entries are lists. Cells are numbered as keys
  /// are.
  void cut_for_lists(const Lines& lines, int group_bits);

  /// Splits tiles that are too few to fill a device, or too long for a `float` sum.
  void split_lines();

  void split_lists();

  void reserve(WorkspaceLayout& layout);

  const TileParams& in(std::byte* workspace);

 private:
  int warp_batch() const { return setup_.warp_width * batch_length; }
  int merge_bits() const { return ceil_log2(std::int64_t{tuning_.tile_warps} * setup_.warp_width); }

  int rows_per_piece() const { return rule_.needs == Needs::other_values ? 2 : 1; }
  bool can_keep_totals_in_result() const;
  std::int64_t shortest_piece() const;

  /// A warp adds to a cell at most once in each step. These are the most steps that a cell takes
  /// if tiles are not split, and the most entries that a team may take if they must be.
  std::int64_t steps_of_line() const;
  std::int64_t longest_piece() const;

  void shape_merge(std::int64_t count, int cell_bits, int max_teams_each);

  void cut(const Lines& lines, int group_bits, bool are_adjacent, int part_slots);

  std::int64_t wanted_warps() const;

  /// Entries are peers if they agree in their line, and in their cell from bit `match_shift` on.
  void choose_team(std::int64_t entries, int match_shift);

  TileIndexer sweep(const StridedIndexer<3>& lines, const Offsets<3>& item_strides, int group_bits,
                    bool are_adjacent, int item_bits) const;

  /// Finds which bits of the number of a lane, and of a warp, tell lines apart.
  void order_entries(int match_shift);

  const RuleSizes& rule_;
  const LaunchSetup& setup_;
  const Tuning& tuning_;
  int flag_bytes_;
  int cell_bytes_;
  int max_cells_;
  bool has_lists_ = false;
  TileParams params_{};
  Placed<std::byte> totals_{};
  Placed<std::uint32_t> counts_{};
  std::optional<Placed<std::byte>> kept_;
};

/// Whether there are so few points that clearing and writing the tiles would dominate.
bool is_too_sparse(const ScatterProblem& problem, const Tuning& tuning);

}  // namespace kograd::impl::scatter::gpu
