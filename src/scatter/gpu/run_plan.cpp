#include "scatter/gpu/run_plan.hpp"

namespace kograd::impl::gpu {
namespace {

/// Sets the strips, and returns how many of them go to neighbouring threads.
std::int64_t cut_slice(RunPlan& plan, const ScatterProblem& problem, const RuleSizes& rule,
                       const Setting& setting) {
  const std::int64_t size = size_of(problem.type);
  const auto cut = [&](const std::int64_t length, const std::int64_t spacing) {
    plan.strips = Strips(plan.slice.size, plan.slice.run_length(), static_cast<int>(length),
                         static_cast<int>(spacing));
  };
  // Loads of part of a sector meet in the cache, but stores do not.
  const std::int64_t min_lanes =
      problem.result
          ? clamp<std::int64_t>(setting.tuning.min_stored_bytes / size, 1, setting.warp_width)
          : 1;
  const std::int64_t length =
      min<std::int64_t>(strip_length(rule), has_wide_points(problem, 2 * size)
                                                ? ceil_div(plan.slice.run_length(), min_lanes)
                                                : batch_length);
  if (has_wide_points(problem, sector_bytes) && !has_wide_slices(problem, sector_bytes)) {
    // A few lanes read whole cache lines of a point, and a warp whole sectors of the targets.
    const std::int64_t lanes = min<std::int64_t>(
        1 << ceil_log2(
            max(ceil_div(setting.tuning.min_wide_slice_bytes, length * size), min_lanes)),
        setting.warp_width);
    cut(length, lanes);
    return plan.strips.count() <= 2 * lanes ? plan.strips.count() : lanes;
  }
  if (has_wide_slices(problem, 2 * size)) {
    cut(length, setting.warp_width);
    return plan.strips.count();
  }
  // Each element of a strip is in a panel of its own, and those must share the cache.
  const std::int64_t cached_panels = setting.tuning.cache_bytes / (plan.size * size);
  cut(min(max<std::int64_t>(cached_panels, 2), length), 1);
  return 1;
}

}  // namespace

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
      indexer_along<5>(problem, AxisOrder(problem, {Role::slice}).follow(target_leader(problem)),
                       {problem.x, problem.out_grad, problem.out, problem.value, problem.result});
  const std::int64_t lanes = cut_slice(plan, problem, rule, setting);
  const int team_size = setting.stream_team_size();
  const auto items = [&](const std::int64_t count) {
    return Items{
        Divisor(count), Divisor(lanes),
        Threads::for_each_of(count * ceil_div(plan.strips.count(), lanes) * lanes, team_size)};
  };
  plan.shares_by_target =
      problem.result && problem.reduce != Reduce::assign && problem.reduce != Reduce::add;
  const bool is_dense = plan.targets.size <= 2 * plan.size;
  const bool has_ends =
      problem.out ? !problem.hits_only || is_dense : plan.shares_by_target && is_dense;
  plan.of_targets = items(has_ends ? plan.targets.size : plan.size);
  plan.of_points = items(plan.size);
  plan.for_each_key = Threads::for_each_of(plan.targets.size, team_size);
  plan.for_each_point = Threads::for_each_of(plan.size, team_size);
  const auto ends = layout.add<std::byte>(has_ends ? plan.targets.size * size_of(key_type) : 0);

  plan.summary_bits = setting.tuning.summary_bits;
  plan.of_blocks = items(ceil_div(plan.size, 1 << plan.summary_bits));
  plan.may_have_long_runs = problem.count(Role::entry) > plan.longest_plain_run();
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
