/// \file
/// The route whose tiles read their entries where they lie.
#include "scatter/gpu/tile_planner.hpp"

namespace kograd::impl::gpu {

std::optional<TilePlan> plan_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                   const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  const bool is_forced = tuning.route == Route::lines;
  if (problem.index_count != 1 || problem.slot_count() > INT32_MAX ||
      problem.count(Role::entry) >= UINT32_MAX || (!is_forced && is_too_sparse(problem, tuning))) {
    return {};
  }
  const std::array<Operand, 3> of_points{problem.value, problem.result,
                                         operand_of(problem.indices[0])};
  const std::array<Operand, 3> of_targets{problem.x, problem.out_grad, problem.out};
  const Walk<3> entries = walk_along(problem, AxisOrder(problem, {Role::entry}), of_points);
  if (entries.rank > 1) {
    return {};
  }
  AxisOrder order(problem, {Role::line, Role::slice});
  order.follow(target_leader(problem));
  Lines lines{walk_along(problem, order, of_points),
              walk_along(problem, order, of_targets),
              0,
              entries.axes[0].stride,
              {},
              entries.size,
              problem.slot_count()};
  lines.run_length = min(lines.of_entries.run_length(), lines.of_slots.run_length());
  for (int operand = 0; operand < 3; ++operand) {
    lines.slot_strides[operand] = stride_along(of_targets[operand], max_axes);
  }

  TilePlanner planner(problem, rule, setting);
  planner.cut_lines(lines);
  TilePlan& plan = planner.plan();
  plan.index = data_of(of_points[at_index]);
  if (!is_forced) {
    // Each part repeats the work on all entries, which in turns is more, and much more on large
    // totals.
    const int cost =
        is_unordered(rule.needs) || rule.needs == Needs::other_values
            ? 1
            : (plan.group_bits > 0 ? 2 : 1) * ceil_div(static_cast<int>(rule.total_bytes), 8);
    const int max_parts = max(tuning.max_parts / cost, 1);
    const bool has_too_many_batches =
        rule.needs == Needs::other_values &&
        plan.entry_numbers > tuning.max_product_batches * planner.batch();
    if (plan.parts.value() > max_parts || has_too_many_batches) {
      return {};
    }
  }
  planner.split_lines();
  WorkspaceLayout layout;
  planner.reserve(layout);
  return planner.in(setting.workspace(layout.bytes()));
}

}  // namespace kograd::impl::gpu
