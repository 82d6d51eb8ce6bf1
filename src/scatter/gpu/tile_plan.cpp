#include "scatter/gpu/tile_plan.hpp"

namespace kograd::impl::gpu {
namespace {

/// What `Warp::match` tells apart.
constexpr int max_cell_bits = 14;

std::int64_t power_of_two_above(const std::int64_t count) {
  return std::int64_t{1} << ceil_log2(count);
}

/// Decided by the first operand that moves along both.
bool are_lines_adjacent(const Walk<3>& lines, const Offsets<3>& item_strides,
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

Lines one_line(const Offsets<3>& entry_strides, const std::int64_t entries,
               const Walk<3>& targets) {
  const Walk<3> line = WalkBuilder<3>().in_order();
  return {line, line, 1, entry_strides, targets.axes[0].stride, entries, targets.size};
}

class TilePlanner {
 public:
  TilePlanner(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting)
      : rule_(rule),
        setting_(setting),
        tuning_(setting.tuning),
        max_warps_(problem.out_grad ? tuning_.share_warps : tuning_.scatter_warps) {
    plan_.tensors = Tensors(problem, setting.guard);
    plan_.counts_hits = problem.reduce == Reduce::mean;
    mark_bytes_ = rule.needs == Needs::places ? 0 : (plan_.counts_hits ? 4 : 1);
    max_cell_bits_ =
        min(bit_width(tuning_.scratch_bytes / (rule.cell_bytes + mark_bytes_)) - 1, max_cell_bits);
  }

  TilePlan& plan() { return plan_; }
  int cell_bits() const { return max_cell_bits_; }
  std::int64_t batch() const { return std::int64_t{plan_.tiles.team_size} * batch_length; }

  /// `typical_entries` are those of a line that a tile reads.
  void cut(const Lines& lines, const std::int64_t typical_entries) {
    const int slot_bits = min(ceil_log2(lines.slots), max_cell_bits_);
    const int longest_bits = max(slot_bits, ceil_log2(typical_entries));
    const bool are_adjacent = lines.are_adjacent_for_entries() || lines.are_adjacent_for_slots();
    const int wanted_bits = max(ceil_log2(std::int64_t{max_warps_} * warp_batch()) - longest_bits,
                                are_adjacent ? ceil_log2(setting_.warp_width) : 0);
    plan_.group_bits = min(wanted_bits, min(max_cell_bits_ - slot_bits, ceil_log2(lines.run_length)));
    plan_.slot_count = static_cast<int>(lines.slots);
    plan_.part_slots = 1 << slot_bits;
    plan_.run_length = lines.run_length;
    plan_.parts = Divisor(ceil_div(lines.slots, plan_.part_slots));
    plan_.groups_per_run = Divisor(ceil_div(lines.run_length, 1 << plan_.group_bits));
    plan_.entry_count = lines.entries;

    const int warp_bits = longest_bits + plan_.group_bits - ceil_log2(warp_batch());
    const int warps = 1 << clamp(warp_bits, 0, ceil_log2(max_warps_));
    plan_.tiles = {lines.of_slots.size / lines.run_length * plan_.groups_per_run.value() *
                       plan_.parts.value(),
                   warps * setting_.warp_width};
    plan_.entries = sweep(lines.of_entries, lines.entry_strides, lines.are_adjacent_for_entries(),
                          ceil_log2(lines.entries));
    plan_.slots = sweep(lines.of_slots, lines.slot_strides, lines.are_adjacent_for_slots(), slot_bits);
    plan_.entry_numbers = (((std::int64_t{1} << plan_.group_bits) - 1) << plan_.entries.line_shift) +
                          ((lines.entries - 1) << plan_.entries.item_shift) + 1;
    order_entries(warps, slot_bits);

    WorkspaceLayout scratch(16);
    scratch.add<std::byte>(static_cast<std::int64_t>(rule_.cell_bytes) * plan_.cells());
    plan_.marks_offset = scratch.add<std::byte>(std::int64_t{mark_bytes_} * plan_.cells()).offset;
    plan_.scratch_bytes = scratch.bytes();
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
      plan_merge(plan_.tiles.teams, merge_bits() - max(range_bits, 0), plan_.cells());
    }
  }

  void split_lists() {
    plan_.piece_length =
        power_of_two_above(max(ceil_div(plan_.entry_count, tuning_.list_pieces), shortest_piece()));
    if (plan_.entry_count > TilePlan::max_unsplit_pieces * plan_.piece_length) {
      const std::int64_t stretches = ceil_div(plan_.entry_count, plan_.piece_length);
      plan_.piece_count = 2 * stretches;
      plan_merge(stretches, merge_bits(), 8);
    }
  }

  void reserve(WorkspaceLayout& layout) {
    const std::int64_t cells = plan_.piece_count * plan_.cells();
    totals_ = layout.add<std::byte>(cells * static_cast<std::int64_t>(rule_.total_bytes));
    counts_ = layout.add<std::uint32_t>(cells);
  }

  const TilePlan& in(std::byte* const workspace) {
    plan_.piece_totals = totals_.in(workspace);
    plan_.piece_counts = counts_.in(workspace);
    return plan_;
  }

 private:
  std::int64_t warp_batch() const { return std::int64_t{setting_.warp_width} * batch_length; }
  int merge_bits() const { return ceil_log2(std::int64_t{tuning_.share_warps} * setting_.warp_width); }

  std::int64_t shortest_piece() const {
    return max(tuning_.min_piece_entries, tuning_.piece_entries_per_cell * plan_.cells());
  }

  void plan_merge(const std::int64_t count, const int cell_bits, const int max_teams_each) {
    plan_.merge_cell_bits = cell_bits;
    plan_.merge_teams_each = Divisor(min(ceil_div(plan_.cells(), 1 << cell_bits), max_teams_each));
    plan_.merges = {count * plan_.merge_teams_each.value(), 1 << merge_bits()};
  }

  Sweep sweep(const Walk<3>& lines, const Offsets<3>& item_strides, const bool are_adjacent,
              const int item_bits) const {
    Sweep sweep{lines, item_strides, 0, plan_.group_bits, (1 << plan_.group_bits) - 1, -1, {}, {}, {}};
    if (!are_adjacent && plan_.group_bits > 0) {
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
  void order_entries(const int warps, const int slot_bits) {
    const Sweep& sweep = plan_.entries;
    for (int lane = 0; lane < setting_.warp_width; ++lane) {
      plan_.lanes_of_first_line |= sweep.line(lane) == 0 ? 1U << lane : 0;
      plan_.line_bits_of_lane |= sweep.item(lane) == 0 ? lane : 0;
    }
    plan_.match_bits = plan_.lanes_of_first_line == 1 ? 0 : slot_bits;
    int item_bits_of_warp = 0;
    for (int warp = 0; warp < warps; ++warp) {
      item_bits_of_warp |= sweep.line(warp * warp_batch()) == 0 ? warp : 0;
    }
    const auto bits = static_cast<std::uint32_t>(item_bits_of_warp);
    plan_.turns = 1 << popcount(bits);
    plan_.turn_shift = bits == 0 ? 0 : lowest_bit(bits);
  }

  const RuleSizes& rule_;
  const Setting& setting_;
  const Tuning& tuning_;
  int max_warps_;
  int mark_bytes_;
  int max_cell_bits_;
  TilePlan plan_{};
  Placed<std::byte> totals_{};
  Placed<std::uint32_t> counts_{};
};

/// A target that is not hit costs a tile time too.
bool is_too_sparse(const ScatterProblem& problem, const Tuning& tuning) {
  constexpr std::int64_t negligible_targets = 1 << 15;
  return problem.target_count() > negligible_targets &&
         problem.target_count() / tuning.max_targets_per_point > problem.point_count();
}

}  // namespace

std::optional<TilePlan> plan_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                   const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  const bool is_forced = tuning.route == Route::lines;
  if (problem.index_count != 1 || problem.slot_count() > INT32_MAX ||
      problem.count(Role::entry) >= UINT32_MAX || (!is_forced && is_too_sparse(problem, tuning))) {
    return {};
  }
  const std::array<Operand, 3> of_points{problem.value, problem.result, operand_of(problem.indices[0])};
  const std::array<Operand, 3> of_targets{problem.x, problem.out_grad, problem.out};
  const Walk<3> entries = walk_along(problem, AxisOrder(problem, {Role::entry}), of_points);
  if (entries.rank > 1) {
    return {};
  }
  AxisOrder order(problem, {Role::line, Role::slice});
  order.follow(target_leader(problem));
  Lines lines{walk_along(problem, order, of_points), walk_along(problem, order, of_targets), 0,
              entries.axes[0].stride, {}, entries.size, problem.slot_count()};
  lines.run_length = min(lines.of_entries.run_length(), lines.of_slots.run_length());
  for (int operand = 0; operand < 3; ++operand) {
    lines.slot_strides[operand] = stride_along(of_targets[operand], max_axes);
  }

  TilePlanner planner(problem, rule, setting);
  planner.cut(lines, lines.entries);
  TilePlan& plan = planner.plan();
  plan.index = data_of(of_points[at_index]);
  if (!is_forced) {
    // Lines that lie side by side waste most of each sector unless a tile has several.
    const bool wastes_sectors = plan.group_bits == 0 && lines.run_length > 4 &&
                                lines.are_adjacent_for_entries() && lines.are_adjacent_for_slots();
    const bool has_too_many_batches = rule.needs == Needs::other_values &&
                                      plan.entry_numbers > tuning.max_product_batches * planner.batch();
    if (plan.parts.value() > tuning.max_parts || wastes_sectors || has_too_many_batches) {
      return {};
    }
  }
  planner.split_lines();
  WorkspaceLayout layout;
  planner.reserve(layout);
  return planner.in(setting.workspace(layout.bytes()));
}

std::optional<PartitionPlan> plan_partition(const ScatterProblem& problem, const RuleSizes& rule,
                                            const Setting& setting) {
  const bool is_gradient = static_cast<bool>(problem.out_grad);
  if (rule.needs == Needs::other_values || size_of(problem.type) > 8 ||
      max(problem.point_count(), problem.target_count()) > INT32_MAX ||
      (setting.tuning.route != Route::partition && is_too_sparse(problem, setting.tuning))) {
    return {};
  }
  const Numbering numbering(problem, true);
  if (numbering.targets.rank > 1 || numbering.points.rank > 1) {
    return {};
  }

  TilePlanner planner(problem, rule, setting);
  WorkspaceLayout layout;
  const SortPlanner sorter(numbering, planner.cell_bits(), is_gradient ? Operand() : problem.value,
                           setting, layout);
  const std::int64_t tiles = ceil_div(numbering.targets.size, 1 << planner.cell_bits());
  const Offsets<2>& strides = numbering.points.axes[0].stride;
  const bool carries_values = tiles > 1 && !is_gradient;
  planner.cut(one_line({{carries_values ? size_of(problem.type) : strides[at_value],
                         strides[at_result], size_of(DType::i32)}},
                       numbering.points.size, numbering.targets),
              ceil_div(numbering.points.size, tiles));
  if (tiles > 1) {
    planner.split_lists();
  } else {
    planner.split_lines();
  }
  const auto starts = layout.add<std::uint32_t>(tiles + 1);
  planner.reserve(layout);

  std::byte* const workspace = setting.workspace(layout.bytes());
  PartitionPlan plan{sorter.in(workspace), planner.in(workspace)};
  plan.tiles.index = plan.sort.sorted_keys();
  if (tiles > 1) {
    plan.tiles.list_starts = starts.in(workspace);
    (is_gradient ? plan.tiles.ordinals : plan.tiles.tensors.value) = plan.sort.sorted_payloads();
    plan.tiles.ordinal_strides = strides;
  }
  return plan;
}

}  // namespace kograd::impl::gpu
