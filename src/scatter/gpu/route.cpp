#include "scatter/gpu/route.hpp"

#include "core/tensor.hpp"

#include <algorithm>
#include <utility>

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

bool is_worth_copies(const ScatterProblem& problem, const Repacker& repacker,
                     const Tuning& tuning) {
  const auto bytes = static_cast<std::int64_t>(repacker.bytes());
  return bytes > 0 && bytes / tuning.max_copied_bytes_per_point <= problem.point_count();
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
  const bool is_crowded =
      problem.point_count() / tuning.max_points_per_wide_run > problem.target_count();
  return skips_most_points(problem, rule, tuning) ||
         (has_wide_points(problem, sector_bytes) && !is_crowded) ||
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

/// Lines that lie side by side are packed if a tile cannot hold enough of them.
std::optional<RoutePlan> route_by_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                        const Setting& setting, const bool is_small) {
  const Tuning& tuning = setting.tuning;
  if (!is_small && problem.count(Role::slice) <= tuning.max_narrow_slice &&
      parts_of_lines(problem, rule, setting) > tuning.max_parts_side_by_side) {
    Repacker repacker(problem, Role::line, setting);
    if (is_worth_copies(problem, repacker, tuning)) {
      if (auto plan = plan_lines(repacker.problem(), rule, repacker.setting())) {
        Repacking repacking = repacker.redirect(plan->tensors, &plan->index);
        return RoutePlan{*plan, std::move(repacking)};
      }
    }
  }
  if (const auto plan = plan_lines(problem, rule, setting)) {
    return RoutePlan{*plan, {}};
  }
  return {};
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
    Repacker repacker(problem, Role::slice, setting);
    if (is_worth_copies(problem, repacker, tuning)) {
      RunsPlan plan = plan_runs(repacker.problem(), rule, repacker.setting());
      Repacking repacking = repacker.redirect(plan.runs.tensors);
      return {plan, std::move(repacking)};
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
  if (can_tally(problem) && may_take(Route::direct, !is_wide && are_targets_cached)) {
    return {plan_tally(problem, setting), {}};
  }
  if (may_take(Route::partition,
               !is_wide && (is_small || !do_slices_spoil_partition(problem, rule, tuning)))) {
    if (const auto plan = plan_partition(problem, rule, setting)) {
      return {*plan, {}};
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

ListingPlan plan_listing(const MaskList& list, const Setting& setting) {
  const Tuning& tuning = setting.tuning;
  const Shape& shape = list.mask.shape;
  if (shape.rank < 2 || list.count <= tuning.max_points_of_small_call ||
      element_count(shape) / tuning.max_copied_mask_share > list.count) {
    return {plan_mask(list, setting), {}};
  }
  // The mask stands for the values of a problem whose slices are its rows.
  ScatterProblem rows;
  rows.shape = shape;
  rows.roles[shape.rank - 1] = Role::slice;
  rows.value = {list.mask.data, DType::i8};
  std::copy_n(list.mask.strides, shape.rank, rows.value.strides);
  Repacker repacker(rows, Role::slice, setting);
  MaskList packed = list;
  std::copy_n(repacker.problem().value.strides, shape.rank, packed.mask.strides);
  if (repacker.bytes() > 0) {
    packed.mask.data = nullptr;  // As well aligned as the copy.
  }
  MaskPlan plan = plan_mask(packed, repacker.setting());
  Tensors tensors(rows, setting.guard);
  Repacking repacking = repacker.redirect(tensors);
  plan.mask = tensors.value;
  return {plan, std::move(repacking)};
}

}  // namespace kograd::impl::gpu
