/// \file
/// Cuts targets into tiles, for the two routes that work in them.
#pragma once

#include "scatter/gpu/tile_plan.hpp"

namespace kograd::impl::gpu {

/// What `Warp::match` tells apart.
inline constexpr int max_cell_bits = 14;

/// Decided by the first operand that moves along both.
inline bool are_lines_adjacent(const Walk<3>& lines, const Offsets<3>& item_strides,
                               const std::initializer_list<int> operands) {
  for (const int operand : operands) {
    if (lines.run_stride(operand) != 0 && item_strides[operand] != 0) {
      return std::abs(lines.run_stride(operand)) < std::abs(item_strides[operand]);
    }
  }
  return false;
}

/// Some lines, each with as many entries and slots.
struct Lines {
  Walk<3> of_entries, of_slots;
  std::int64_t run_length;
  Offsets<3> entry_strides, slot_strides;
  std::int64_t entries, slots;

  bool are_adjacent_for_entries() const {
    return are_lines_adjacent(of_entries, entry_strides, {at_result, at_value, at_index});
  }
  bool are_adjacent_for_slots() const {
    return are_lines_adjacent(of_slots, slot_strides, {at_out, at_out_grad});
  }
};

class TilePlanner {
 public:
  TilePlanner(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting)
      : rule_(rule), setting_(setting), tuning_(setting.tuning) {
    plan_.tensors = Tensors(problem, setting.guard);
    flag_bytes_ = is_unordered(rule.needs) ? 0 : 1;
    plan_.counts_hits = flag_bytes_ > 0 && problem.reduce == Reduce::mean;
    cell_bytes_ = static_cast<int>(rule.cell_bytes) + flag_bytes_ + (plan_.counts_hits ? 4 : 0);
    max_cells_ = min(static_cast<int>(tuning_.scratch_bytes) / cell_bytes_, 1 << max_cell_bits);
    max_cells_ -= max_cells_ > warp_batch() ? max_cells_ % warp_batch() : 0;
  }

  TilePlan& plan() { return plan_; }
  int cell_bits() const { return bit_width(max_cells_) - 1; }
  std::int64_t batch() const { return std::int64_t{plan_.tiles.team_size} * batch_length; }

  /// Into as few parts as scratch allows, or into groups that keep a team busy.
  void cut_lines(const Lines& lines) {
    const int slot_bits = ceil_log2(lines.slots);
    const bool are_adjacent = lines.are_adjacent_for_entries() || lines.are_adjacent_for_slots();
    const int longest_bits = max(slot_bits, ceil_log2(lines.entries));
    const int wanted_bits = max(ceil_log2(std::int64_t{least_warps} * warp_batch()) - longest_bits,
                                are_adjacent ? ceil_log2(setting_.warp_width) : 0);
    // The gradient of a product pays more for further batches than for wasted sectors.
    const bool wants_group = lines.are_adjacent_for_slots() && rule_.needs != Needs::other_values;
    const int fitting_bits = max(cell_bits() - slot_bits,
                                 wants_group ? min(tuning_.min_group_bits, cell_bits() - 1) : 0);
    const int group_bits = min(wanted_bits, min(fitting_bits, ceil_log2(lines.run_length)));
    cut(lines, group_bits, lines.are_adjacent_for_slots(),
        group_bits > 0
            ? 1 << min(slot_bits, cell_bits() - group_bits)
            : static_cast<int>(ceil_div(lines.slots, ceil_div(lines.slots, max_cells_))));
    plan_.entries = sweep(lines.of_entries, lines.entry_strides, group_bits,
                          lines.are_adjacent_for_entries(), ceil_log2(lines.entries));
    plan_.entry_numbers = (((std::int64_t{1} << group_bits) - 1) << plan_.entries.line_shift) +
                          ((lines.entries - 1) << plan_.entries.item_shift) + 1;
    choose_team(plan_.entry_numbers, plan_.slots.item_shift);
  }

  /// Into tiles of 2^`cell_bits` keys, whose entries are lists. Cells are numbered as keys are.
  void cut_for_lists(const Lines& lines, const int group_bits) {
    cut(lines, group_bits, true, 1 << (cell_bits() - group_bits));
    plan_.entries = sweep(lines.of_entries, lines.entry_strides, 0, false, 0);
    choose_team(ceil_div(lines.entries, plan_.tiles.teams), 0);
  }

  /// Splits tiles that are too few to fill a device.
  void split_lines() {
    const std::int64_t wanted = tuning_.pieces / plan_.tiles.teams;
    if (wanted < 4 || rule_.needs == Needs::other_values) {
      return;
    }
    plan_.piece_length =
        batch() * ceil_div(max(ceil_div(plan_.entry_numbers, wanted), shortest_piece()), batch());
    const std::int64_t pieces = ceil_div(plan_.entry_numbers, plan_.piece_length);
    if (pieces > 1) {
      plan_.pieces_per_tile = Divisor(pieces);
      plan_.piece_count = pieces * plan_.tiles.teams;
      // A thread merges at least a batch of pieces, and a warp reads at least a sector of each.
      const int range_bits = min(ceil_log2(ceil_div(pieces, batch_length)), merge_bits() - 3);
      plan_merge(plan_.tiles.teams, merge_bits() - max(range_bits, 0), plan_.cells);
    }
  }

  void split_lists() {
    plan_.piece_length = std::int64_t{1} << ceil_log2(max(
                             ceil_div(plan_.entry_count, tuning_.list_pieces), shortest_piece()));
    if (plan_.entry_count > TilePlan::max_unsplit_pieces * plan_.piece_length) {
      const std::int64_t stretches = ceil_div(plan_.entry_count, plan_.piece_length);
      plan_.piece_count = 2 * stretches;
      plan_merge(ceil_div(stretches, TilePlan::max_unsplit_pieces), merge_bits(),
                 tuning_.max_merge_teams);
    }
  }

  void reserve(WorkspaceLayout& layout) {
    const std::int64_t cells = plan_.piece_count * plan_.cells;
    totals_ = layout.add<std::byte>(cells * static_cast<std::int64_t>(rule_.total_bytes));
    counts_ = layout.add<std::uint32_t>(cells);
  }

  const TilePlan& in(std::byte* const workspace) {
    plan_.piece_totals = totals_.in(workspace);
    plan_.piece_counts = counts_.in(workspace);
    return plan_;
  }

 private:
  /// Short lines are grouped until they keep this many warps busy.
  static constexpr int least_warps = 4;

  int warp_batch() const { return setting_.warp_width * batch_length; }
  int merge_bits() const {
    return ceil_log2(std::int64_t{tuning_.tile_warps} * setting_.warp_width);
  }

  std::int64_t shortest_piece() const {
    return max(tuning_.min_piece_entries, tuning_.piece_entries_per_cell * plan_.cells);
  }

  void plan_merge(const std::int64_t count, const int cell_bits, const int max_teams_each) {
    plan_.merge_cell_bits = cell_bits;
    plan_.merge_teams_each = Divisor(min(ceil_div(plan_.cells, 1 << cell_bits), max_teams_each));
    plan_.merges = {count * plan_.merge_teams_each.value(), 1 << merge_bits()};
  }

  void cut(const Lines& lines, const int group_bits, const bool are_adjacent,
           const int part_slots) {
    plan_.group_bits = group_bits;
    plan_.part_slots = part_slots;
    plan_.cells = part_slots << group_bits;
    plan_.padded_cells = ceil_div(plan_.cells, warp_batch()) * warp_batch();
    plan_.slot_count = static_cast<int>(lines.slots);
    plan_.run_length = lines.run_length;
    plan_.parts = Divisor(ceil_div(lines.slots, part_slots));
    plan_.groups_per_run = Divisor(ceil_div(lines.run_length, 1 << group_bits));
    plan_.entry_count = lines.entries;
    plan_.tiles.teams =
        lines.of_slots.size / lines.run_length * plan_.groups_per_run.value() * plan_.parts.value();
    plan_.slots =
        sweep(lines.of_slots, lines.slot_strides, group_bits, are_adjacent, ceil_log2(part_slots));

    WorkspaceLayout scratch(16);
    const auto add = [&](const std::size_t bytes_each) {
      return static_cast<int>(
          scratch.add<std::byte>(static_cast<std::int64_t>(bytes_each) * plan_.padded_cells)
              .offset);
    };
    add(rule_.cell_bytes);
    plan_.flags_offset = add(flag_bytes_);
    plan_.counts_offset = add(plan_.counts_hits ? 4 : 0);
    plan_.scratch_bytes = static_cast<int>(scratch.bytes());
  }

  /// Entries are peers if they agree in their line, and in their cell from bit `match_shift` on.
  void choose_team(const std::int64_t entries, const int match_shift) {
    const int bytes_per_warp =
        plan_.tensors.out_grad ? tuning_.share_bytes_per_warp : tuning_.scatter_bytes_per_warp;
    const std::int64_t wanted = rule_.needs == Needs::other_values
                                    ? ceil_div(entries, warp_batch())
                                    : max(plan_.scratch_bytes / bytes_per_warp, 2);
    const std::int64_t busy = ceil_div(max<std::int64_t>(entries, plan_.cells), warp_batch());
    // With few tiles, a team's speed counts, and not how many fit.
    const std::int64_t warps =
        plan_.tiles.teams * entries < tuning_.max_points_of_small_call ? busy : min(wanted, busy);
    const int warp_bits =
        rule_.needs == Needs::other_values ? ceil_log2(warps) : bit_width(warps * 3 / 2) - 1;
    plan_.tiles.team_size =
        min(1 << min(warp_bits, 5), min(tuning_.tile_warps, max_tile_warps(rule_.needs))) *
        setting_.warp_width;
    order_entries(match_shift);
  }

  Sweep sweep(const Walk<3>& lines, const Offsets<3>& item_strides, const int group_bits,
              const bool are_adjacent, const int item_bits) const {
    Sweep sweep{lines, item_strides, 0, group_bits, (1 << group_bits) - 1, -1, {}, {}, {}};
    if (!are_adjacent && group_bits > 0) {
      sweep.line_shift = item_bits;
      sweep.item_shift = 0;
      sweep.line_mask = -1;
      sweep.item_mask = (std::int64_t{1} << item_bits) - 1;
    }
    for (int k = 0; k < batch_length; ++k) {
      const std::int64_t number = std::int64_t{k} * setting_.warp_width;
      sweep.line_steps[k] = sweep.line(number);
      sweep.item_steps[k] = static_cast<int>(sweep.item(number));
      for (int operand = 0; operand < 3; ++operand) {
        sweep.steps[operand][k] = sweep.line_steps[k] * lines.run_stride(operand) +
                                  sweep.item_steps[k] * item_strides[operand];
      }
    }
    return sweep;
  }

  /// Finds which bits of the number of a lane, and of a warp, tell lines apart.
  void order_entries(const int match_shift) {
    const Sweep& sweep = plan_.entries;
    for (int lane = 0; lane < setting_.warp_width; ++lane) {
      plan_.lanes_of_first_line |= sweep.line(lane) == 0 ? 1U << lane : 0;
      plan_.line_bits_of_lane |= sweep.item(lane) == 0 ? lane : 0;
    }
    const bool has_groups = sweep.line_mask != 0;
    plan_.match_shift = match_shift;
    plan_.match_bits =
        plan_.lanes_of_first_line == 1 ? 0 : ceil_log2(has_groups ? plan_.part_slots : plan_.cells);
    int item_bits_of_warp = 0;
    for (int warp = 0; warp < plan_.tiles.team_size / setting_.warp_width; ++warp) {
      item_bits_of_warp |= sweep.line(std::int64_t{warp} * warp_batch()) == 0 ? warp : 0;
    }
    const auto bits = static_cast<std::uint32_t>(item_bits_of_warp);
    plan_.turns = 1 << popcount(bits);
    plan_.turn_shift = bits == 0 ? 0 : lowest_bit(bits);
  }

  const RuleSizes& rule_;
  const Setting& setting_;
  const Tuning& tuning_;
  int flag_bytes_;
  int cell_bytes_;
  int max_cells_;
  TilePlan plan_{};
  Placed<std::byte> totals_{};
  Placed<std::uint32_t> counts_{};
};

/// A target that is not hit costs a tile time too.
inline bool is_too_sparse(const ScatterProblem& problem, const Tuning& tuning) {
  constexpr std::int64_t negligible_targets = 1 << 15;
  return problem.target_count() > negligible_targets &&
         problem.target_count() / tuning.max_targets_per_point > problem.point_count();
}

}  // namespace kograd::impl::gpu
