/// \file
/// The route whose tiles read their entries where they lie.
#include "scatter/gpu/tile_planner.hpp"

namespace kograd::impl::gpu {
namespace {

/// Nothing unless one index moves along one entry axis.
std::optional<Lines> lines_of(const ScatterProblem& problem, const Tuning& tuning) {
  if (problem.index_count != 1 || problem.slot_count() > INT32_MAX ||
      problem.count(Role::entry) >= UINT32_MAX) {
    return {};
  }
  const std::array<Operand, 3> of_points{problem.value, problem.result,
                                         operand_of(problem.indices[0])};
  const std::array<Operand, 3> of_targets{problem.x, problem.out_grad, problem.out};
  const StridedIndexer<3> entries =
      indexer_along(problem, AxisOrder(problem, {Role::entry}), of_points);
  if (entries.rank > 1) {
    return {};
  }
  const auto lines_along = [&](const AxisOrder& order) {
    Lines lines{indexer_along(problem, order, of_points),
                indexer_along(problem, order, of_targets),
                0,
                entries.axes[0].stride,
                {},
                entries.size,
                problem.slot_count()};
    lines.run_length = min(lines.of_entries.run_length(), lines.of_slots.run_length());
    return lines;
  };
  AxisOrder order(problem, {Role::line, Role::slice});
  Lines lines = lines_along(order.follow(target_leader(problem)));

  // A tile takes lines of one run. If that would leave it nearly empty, a longer axis goes first.
  const std::int64_t wanted = ceil_div(tuning.min_tile_items, max(lines.entries, lines.slots));
  std::int64_t faster_lines = 1;
  for (const int axis : order) {
    const std::int64_t extent = extent_along(problem, axis);
    // So does the one that continues a run of two, such as the parts of a complex number.
    const auto is_next_pair = [&](const Operand& operand) {
      return stride_along(operand, axis) == 2 * size_of(problem.type);
    };
    const bool continues = lines.run_length == 2 && faster_lines == 2 &&
                           lines.slots <= tuning.max_slots_of_woven_pairs &&
                           is_next_pair(target_leader(problem)) &&
                           is_next_pair(point_leader(problem));
    if ((lines.run_length < wanted || continues) && extent >= 2 * lines.run_length) {
      lines = lines_along(AxisOrder(order).begin_with(axis));
      lines.woven_runs = lines.run_length == extent ? faster_lines : 1;
    }
    faster_lines *= extent;
  }
  for (int operand = 0; operand < 3; ++operand) {
    lines.slot_strides[operand] = stride_along(of_targets[operand], max_axes);
  }
  return lines;
}

/// Each part repeats the work on all entries, which in turns is more, and much more on large
/// totals.
int max_parts_of(const TilePlan& plan, const RuleSizes& rule, const Tuning& tuning) {
  if (is_unordered(rule.needs)) {
    return tuning.max_parts;
  }
  if (rule.needs == Needs::other_values) {
    return tuning.max_product_parts;
  }
  const int cost = (plan.group_bits > 0 ? 2 : 1) * ceil_div(static_cast<int>(rule.total_bytes), 8);
  return max(tuning.max_parts / cost, 1);
}

}  // namespace

std::int64_t parts_of_lines(const ScatterProblem& problem, const RuleSizes& rule,
                            const Setting& setting) {
  const std::optional<Lines> lines = lines_of(problem, setting.tuning);
  if (!lines) {
    return 0;
  }
  TilePlanner planner(problem, rule, setting);
  planner.cut_lines(*lines);
  return planner.plan().parts.value();
}

std::optional<TilePlan> plan_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                   const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  const bool is_forced = tuning.route == Route::lines;
  const std::optional<Lines> lines = lines_of(problem, setting.tuning);
  if (!lines || (!is_forced && is_too_sparse(problem, tuning))) {
    return {};
  }
  TilePlanner planner(problem, rule, setting);
  planner.cut_lines(*lines);
  TilePlan& plan = planner.plan();
  if (!is_forced && plan.parts.value() > max_parts_of(plan, rule, tuning)) {
    return {};
  }
  plan.index = data_of(operand_of(problem.indices[0]));
  planner.split_lines();
  WorkspaceLayout layout;
  planner.reserve(layout);
  return planner.in(setting.workspace(layout.bytes()));
}

}  // namespace kograd::impl::gpu
