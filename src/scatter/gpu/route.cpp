#include "scatter/gpu/route.hpp"

#include "scatter/gpu/tile_planner.hpp"

#include <algorithm>
#include <utility>

namespace kograd::impl::gpu {
namespace {

/// What each point may do by itself, if anything.
std::optional<DirectPlan::Action> direct_action(const ScatterProblem& problem) {
  if (problem.out_grad) {
    return {};
  }
  const bool adds =
      problem.reduce == Reduce::add && problem.include_self && !sums_portably(problem);
  if (problem.is_conflict_free && (adds || problem.reduce == Reduce::assign)) {
    return adds ? DirectPlan::Action::add : DirectPlan::Action::assign;
  }
  if (adds && problem.summation == Summation::fastest &&
      (problem.type == DType::f32 || problem.type == DType::f64)) {
    return DirectPlan::Action::add_atomically;
  }
  return {};
}

bool is_scalar(const Operand& value) {
  return std::all_of(value.strides, value.strides + max_axes,
                     [](const std::int64_t stride) { return stride == 0; });
}

/// Sums that atomics give exactly.
bool can_tally(const ScatterProblem& problem) {
  return !problem.out_grad && problem.reduce == Reduce::add && problem.include_self &&
         (problem.type == DType::i32 || problem.type == DType::i64);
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

/// The route that `plan(problem, setting, bytes of the copies)` makes on copies, if any are due and
/// they take at most `bytes_per_point`.
template <class Planner>
std::optional<RoutePlan> route_on_copies(const ScatterProblem& problem, const Packing packing,
                                         const std::int64_t bytes_per_point, const Setting& setting,
                                         const Planner& plan) {
  Repacker repacker(problem, packing, setting);
  const auto bytes = static_cast<std::int64_t>(repacker.bytes());
  if (bytes == 0 || bytes / bytes_per_point > problem.point_count() ||
      !plan(repacker.problem(), repacker.setting(), bytes)) {
    return {};
  }
  Repacking repacking = repacker.place();
  return RoutePlan{plan(repacker.problem(), repacker.setting(), bytes).value(),
                   std::move(repacking)};
}

std::int64_t slice_bytes(const ScatterProblem& problem) {
  return problem.count(Role::slice) * size_of(problem.type);
}

/// Under assign, runs read only the values that win.
bool skips_most_points(const ScatterProblem& problem, const RuleSizes& rule, const Tuning& tuning) {
  return rule.needs == Needs::last_value &&
         problem.point_count() > tuning.max_copied_points_per_winner * problem.target_count();
}

/// Lines repeat their work on the index for each element of a slice, where runs sort it once.
bool do_slices_spoil_lines(const ScatterProblem& problem, const RuleSizes& rule,
                           const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  if (problem.count(Role::slice) == 1 || problem.point_count() <= tuning.max_points_of_any_lines) {
    return false;
  }
  if (skips_most_points(problem, rule, tuning)) {
    return true;
  }
  if (problem.point_count() < problem.target_count()) {
    return false;  // The work on the targets leads, and tiles do that well.
  }
  const bool is_crowded =
      problem.point_count() / tuning.max_points_per_wide_run > problem.target_count();
  const bool lie_across_points =
      has_wide_points(problem, 2 * sector_bytes) && !has_wide_slices(problem, sector_bytes);
  return (lie_across_points && !is_crowded) ||
         (slice_bytes(problem) >= tuning.min_slice_bytes_of_parts &&
          parts_of_lines(problem, rule, setting) > 1);
}

/// A partition sorts each element of a slice, and so must be ahead in other ways.
bool do_slices_spoil_partition(const ScatterProblem& problem, const RuleSizes& rule,
                               const Tuning& tuning) {
  const std::int64_t slice = problem.count(Role::slice);
  if (slice == 1 || slice > tuning.max_narrow_slice) {
    return slice > 1;
  }
  if (problem.out_grad) {
    return slice_bytes(problem) >= sector_bytes;
  }
  const std::int64_t points = problem.point_count();
  const bool has_plain_runs = 2 * points >= problem.target_count() &&
                              points >> tuning.summary_bits <= 4 * problem.target_count();
  return skips_most_points(problem, rule, tuning) || has_wide_points(problem, sector_bytes) ||
         (slice >= tuning.min_slice_of_plain_runs && has_plain_runs);
}

/// Atomics beat all but whole lines, if the targets that are in use at a time stay in the cache.
bool pays_to_tally(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting) {
  std::int64_t targets = problem.slot_count();
  std::int64_t in_use = targets;
  for (const int axis : ordinal_order(problem, true)) {
    if (problem.roles[axis] == Role::entry) {
      in_use = targets;
    } else {
      targets *= problem.shape.extents[axis];
    }
  }
  return in_use <= setting.tuning.cache_bytes / size_of(problem.type) &&
         (parts_of_lines(problem, rule, setting) != 1 || is_too_sparse(problem, setting.tuning));
}

/// Lines that lie side by side are packed if a tile cannot hold enough of them.
std::optional<RoutePlan> route_by_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                        const Setting& setting, const bool is_small) {
  const Tuning& tuning = setting.tuning;
  if (!is_small && problem.count(Role::slice) <= tuning.max_narrow_slice &&
      parts_of_lines(problem, rule, setting) > tuning.max_parts_side_by_side) {
    const auto plan = [&](const ScatterProblem& packed, const Setting& own,
                          std::int64_t /*taken*/) { return plan_lines(packed, rule, own); };
    if (auto route = route_on_copies(problem, Packing::lines, tuning.max_copied_bytes_per_point,
                                     setting, plan)) {
      return route;
    }
  }
  if (const auto plan = plan_lines(problem, rule, setting)) {
    return RoutePlan{*plan, {}};
  }
  return {};
}

/// A partition needs keys and ordinals that step evenly through the operands. It packs those that
/// do not, if its own workspace leaves room.
std::optional<RoutePlan> route_by_partition(const ScatterProblem& problem, const RuleSizes& rule,
                                            const Setting& setting, const bool is_small) {
  if (const auto plan = plan_partition(problem, rule, setting, INT64_MAX)) {
    return RoutePlan{*plan, {}};
  }
  // Runs read the values of a slice together, and so do without copies at less cost.
  const bool suits_runs = !problem.out_grad && problem.count(Role::slice) > 1;
  if (is_small || suits_runs || problem.point_count() > INT32_MAX) {
    return {};
  }
  const std::int64_t most = setting.tuning.max_bytes_per_point;
  const auto plan = [&](const ScatterProblem& packed, const Setting& own,
                        const std::int64_t taken) {
    return plan_partition(packed, rule, own, most * problem.point_count() - taken);
  };
  return route_on_copies(problem, Packing::flat, most, setting, plan);
}

/// Runs visit the points in no order, so slices that lie apart are packed.
RoutePlan route_by_runs(const ScatterProblem& problem, const RuleSizes& rule,
                        const Setting& setting, const bool is_small) {
  const Tuning& tuning = setting.tuning;
  // Threads that go along the targets then lose less than a copy costs.
  const bool follows_targets = !problem.out_grad &&
                               problem.point_count() < problem.target_count() &&
                               !has_wide_slices(problem, sector_bytes);
  if (!is_small && !skips_most_points(problem, rule, tuning) && !follows_targets &&
      slice_bytes(problem) >= tuning.min_copied_slice_bytes) {
    const auto plan = [&](const ScatterProblem& packed, const Setting& own,
                          std::int64_t /*taken*/) {
      return std::optional(plan_runs(packed, rule, own));
    };
    if (auto route = route_on_copies(problem, Packing::slices, tuning.max_copied_bytes_per_point,
                                     setting, plan)) {
      return *std::move(route);
    }
  }
  return {plan_runs(problem, rule, setting), {}};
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
    return {plan_direct(problem, *action, setting), {}};
  }
  if (can_tally(problem) && !action &&
      may_take(Route::direct, !is_wide && pays_to_tally(problem, rule, setting))) {
    return {plan_tally(problem, setting), {}};
  }
  if (may_take(Route::lines, !is_wide && !do_slices_spoil_lines(problem, rule, setting))) {
    if (auto plan = route_by_lines(problem, rule, setting, is_small)) {
      return *std::move(plan);
    }
  }
  // Atomics lose to a partition at random targets beyond the cache, by up to 2.3 times. But they
  // win by more where neighbouring points have near targets, as in a mesh, and the host cannot
  // tell. A scalar is assigned by a partition there, so that it costs no more than values do.
  const bool are_targets_cached =
      problem.target_count() * size_of(problem.type) <= tuning.cache_bytes;
  const bool is_far_scalar = action == DirectPlan::Action::assign && !are_targets_cached &&
                             problem.count(Role::slice) == 1 && is_scalar(problem.value);
  if (action && may_take(Route::direct, !is_wide && !is_far_scalar)) {
    return {plan_direct(problem, *action, setting), {}};
  }
  if (may_take(Route::partition,
               !is_wide && (is_small || !do_slices_spoil_partition(problem, rule, tuning)))) {
    if (auto plan = route_by_partition(problem, rule, setting, is_small)) {
      return *std::move(plan);
    }
  }
  return route_by_runs(problem, rule, setting, is_small);
}

std::optional<TilePlan> plan_lean_lines(const ScatterProblem& problem, Setting setting) {
  Tuning& tuning = setting.tuning;
  const RuleSizes rule = sizes_of_rule(problem);
  const std::int64_t team_entries =
      min(problem.count(Role::entry),
          max(tuning.min_piece_entries, tuning.lean_entries_per_cell * problem.slot_count()));
  if (has_wide_slices(problem, tuning.min_wide_slice_bytes) ||
      problem.point_count() / team_entries < tuning.min_lean_teams ||
      parts_of_lines(problem, rule, setting) != 1) {
    return {};
  }
  tuning.piece_entries_per_cell = tuning.lean_entries_per_cell;
  tuning.min_teams = 1;
  return plan_lines(problem, rule, setting);
}

}  // namespace kograd::impl::gpu
