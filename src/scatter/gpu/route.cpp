#include "scatter/gpu/route.hpp"

namespace kograd::impl::gpu {
namespace {

/// What each point may do by itself, if anything.
std::optional<DirectPlan::Action> direct_action(const ScatterProblem& problem) {
  if (problem.out_grad) {
    return {};
  }
  const bool adds = problem.reduce == Reduce::add && problem.include_self &&
                    (problem.summation != Summation::portable || !is_floating(problem.type));
  if (problem.is_conflict_free && (adds || problem.reduce == Reduce::assign)) {
    return adds ? DirectPlan::Action::add : DirectPlan::Action::assign;
  }
  if (adds && problem.summation == Summation::fastest &&
      (problem.type == DType::f32 || problem.type == DType::f64)) {
    return DirectPlan::Action::add_atomically;
  }
  return {};
}

RuleSizes sizes_of_rule(const ScatterProblem& problem) {
  RuleSizes sizes{};
  const auto measure = [&](auto rule) { sizes = sizes_of<decltype(rule)>; };
  if (problem.out_grad) {
    with_share_rule(problem, measure);
  } else {
    with_scatter_rule(problem, measure);
  }
  return sizes;
}

}  // namespace

RoutePlan plan_route(const ScatterProblem& problem, const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  const RuleSizes rule = sizes_of_rule(problem);
  // Sorting the indices alone is cheap, but takes several launches.
  const bool is_small = problem.point_count() <= tuning.max_points_of_small_call;
  const bool is_wide = !is_small && has_wide_slices(problem, tuning.min_wide_slice_bytes);
  const auto may_take = [&](const Route route, const bool is_best) {
    return tuning.route == Route::automatic ? is_best : tuning.route == route;
  };

  const auto action = direct_action(problem);
  if (action && may_take(Route::direct, problem.is_conflict_free && problem.hits_only)) {
    return plan_direct(problem, *action, setting);
  }
  if (may_take(Route::lines, !is_wide)) {
    if (const auto plan = plan_lines(problem, rule, setting)) {
      return *plan;
    }
  }
  // Atomics lose to a partition unless their targets stay in the cache.
  if (action &&
      may_take(Route::direct, !is_wide && (problem.is_conflict_free ||
                                           problem.target_count() * size_of(problem.type) <=
                                               tuning.cache_bytes))) {
    return plan_direct(problem, *action, setting);
  }
  // A partition sorts each element of a slice by itself.
  if (may_take(Route::partition,
               !is_wide && (is_small || problem.count(Role::slice) < batch_length))) {
    if (const auto plan = plan_partition(problem, rule, setting)) {
      return *plan;
    }
  }
  return plan_runs(problem, rule, setting);
}

}  // namespace kograd::impl::gpu
