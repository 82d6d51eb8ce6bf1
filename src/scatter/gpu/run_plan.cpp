#include "scatter/gpu/run_plan.hpp"

namespace kograd::impl::gpu {

RunsPlan plan_runs(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting) {
  const Numbering numbering(problem, false);
  WorkspaceLayout layout;
  const bool are_keys_wide = setting.tuning.has_wide_keys ||
                             max(numbering.points.size, numbering.targets.size) > INT32_MAX;
  const DType key_type = are_keys_wide ? DType::i64 : DType::i32;
  const SortPlanner sorter({numbering.points.size, numbering.targets.size, 0, key_type, {}},
                           setting, layout);

  RunPlan plan{};
  plan.tensors = Tensors(problem, setting.guard);
  plan.targets = numbering.targets;
  plan.points = numbering.points;
  plan.size = numbering.points.size;
  plan.slice =
      walk_along<5>(problem, AxisOrder(problem, {Role::slice}).follow(target_leader(problem)),
                    {problem.x, problem.out_grad, problem.out, problem.value, problem.result});
  const bool is_slice_adjacent = has_wide_slices(problem, std::int64_t{2} * size_of(problem.type));
  // Otherwise each element of a strip is in a panel of its own, and those must share the cache.
  const std::int64_t cached_panels =
      setting.tuning.cache_bytes / (plan.size * size_of(problem.type));
  const int length = is_slice_adjacent
                         ? strip_length(rule)
                         : static_cast<int>(clamp<std::int64_t>(cached_panels, 2, batch_length));
  plan.strips = Strips(plan.slice.size, plan.slice.run_length(), min(length, strip_length(rule)),
                       is_slice_adjacent ? setting.warp_width : 1);
  const int team_size = setting.stream_team_size();
  const auto items = [&](const std::int64_t count) {
    return Items{count, !is_slice_adjacent,
                 Divisor(is_slice_adjacent ? plan.strips.count() : count),
                 Threads::for_each_of(count * plan.strips.count(), team_size)};
  };
  const bool has_ends = problem.out && (!problem.hits_only || plan.targets.size <= 2 * plan.size);
  plan.of_targets = items(has_ends ? plan.targets.size : plan.size);
  plan.of_points = items(plan.size);
  plan.for_each_key = Threads::for_each_of(plan.targets.size, team_size);
  plan.for_each_point = Threads::for_each_of(plan.size, team_size);
  const auto ends = layout.add<std::byte>(has_ends ? plan.targets.size * size_of(key_type) : 0);

  plan.summary_bits = setting.tuning.summary_bits;
  Placed<std::byte> summaries[RunPlan::max_levels] = {};
  while (folds(rule.needs) && plan.levels < RunPlan::max_levels &&
         problem.count(Role::entry) >> (plan.levels * plan.summary_bits) >
             plan.longest_plain_run()) {
    const std::int64_t blocks = plan.size >> ((plan.levels + 1) * plan.summary_bits);
    summaries[plan.levels] = layout.add<std::byte>(blocks * plan.slice.size *
                                                   static_cast<std::int64_t>(rule.total_bytes));
    plan.of_summaries[plan.levels++] = items(blocks);
  }

  std::byte* const workspace = setting.workspace(layout.bytes());
  const SortPlan sort = sorter.in(workspace);
  plan.keys = sort.sorted_keys();
  plan.ordinals = sort.sorted_payloads();
  plan.ends = Data::of(has_ends ? ends.in(workspace) : nullptr, key_type);
  for (int level = 0; level < plan.levels; ++level) {
    plan.summaries[level] = summaries[level].in(workspace);
  }
  return {{stream_of(numbering.keys, setting), {}, sort.keys[0]}, sort, plan};
}

}  // namespace kograd::impl::gpu
