#include "scatter/gpu/run_plan.hpp"

namespace kograd::impl::gpu {

RunsPlan plan_runs(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting) {
  const Numbering numbering(problem, false);
  WorkspaceLayout layout;
  const SortPlanner sorter(numbering, 0, {}, setting, layout);

  RunPlan plan{};
  plan.tensors = Tensors(problem, setting.guard);
  plan.targets = numbering.targets;
  plan.points = numbering.points;
  plan.size = numbering.points.size;
  plan.slice = walk_along<5>(problem, AxisOrder(problem, {Role::slice}).follow(target_leader(problem)),
                             {problem.x, problem.out_grad, problem.out, problem.value, problem.result});
  const bool is_slice_adjacent = has_wide_slices(problem, std::int64_t{2} * size_of(problem.type));
  plan.strips = Strips(plan.slice.size, plan.slice.run_length(), strip_length(rule),
                       is_slice_adjacent ? setting.warp_width : 1);
  const int team_size = setting.stream_team_size();
  const auto items = [&](const std::int64_t count) {
    return Items{count, !is_slice_adjacent, Divisor(is_slice_adjacent ? plan.strips.count() : count),
                 Threads::for_each_of(count * plan.strips.count(), team_size)};
  };
  const bool has_ends = !problem.hits_only && problem.out;
  plan.of_targets = items(has_ends ? plan.targets.size : plan.size);
  plan.of_points = items(plan.size);
  plan.for_each_key = Threads::for_each_of(plan.targets.size, team_size);
  plan.for_each_point = Threads::for_each_of(plan.size, team_size);
  const auto ends = layout.add<std::byte>(has_ends ? plan.targets.size * size_of(sorter.key_type()) : 0);

  plan.summary_bits = setting.tuning.summary_bits;
  Placed<std::byte> summaries[RunPlan::max_levels] = {};
  const bool folds = rule.needs == Needs::values || rule.needs == Needs::other_values;
  while (folds && plan.levels < RunPlan::max_levels &&
         problem.count(Role::entry) >> (plan.levels * plan.summary_bits) > 4 << plan.summary_bits) {
    const std::int64_t blocks = plan.size >> ((plan.levels + 1) * plan.summary_bits);
    summaries[plan.levels] =
        layout.add<std::byte>(blocks * plan.slice.size * static_cast<std::int64_t>(rule.total_bytes));
    plan.of_summaries[plan.levels++] = items(blocks);
  }

  std::byte* const workspace = setting.workspace(layout.bytes());
  const SortPlan sort = sorter.in(workspace);
  plan.keys = sort.sorted_keys();
  plan.ordinals = sort.sorted_payloads();
  plan.ends = {has_ends ? ends.in(workspace) : nullptr, sorter.key_type()};
  for (int level = 0; level < plan.levels; ++level) {
    plan.summaries[level] = summaries[level].in(workspace);
  }
  return {sort, plan};
}

}  // namespace kograd::impl::gpu
