#include "scatter/gpu/route.hpp"

#include "scatter/gpu/tile_builder.hpp"

#include <algorithm>
#include <utility>

namespace kograd::impl::scatter::gpu {
namespace {

/// Returns what each point can do to its target without regard to the others, if anything.
std::optional<DirectParams::Action> direct_action(const ScatterProblem& problem) {
  if (problem.out_grad) {
    return {};
  }
  const bool adds =
      problem.reduce == Reduce::add && problem.include_self && !sums_portably(problem);
  if (problem.is_conflict_free && (adds || problem.reduce == Reduce::assign)) {
    return adds ? DirectParams::Action::add : DirectParams::Action::assign;
  }
  if (adds && problem.summation == Summation::fastest &&
      (problem.type == DType::f32 || problem.type == DType::f64)) {
    return DirectParams::Action::add_atomically;
  }
  return {};
}

bool is_scalar(const Operand& value) {
  return std::all_of(value.strides, value.strides + max_axes,
                     [](const std::int64_t stride) { return stride == 0; });
}

/// Atomics give such a sum exactly, in any order.
bool is_integer_sum(const ScatterProblem& problem) {
  return !problem.out_grad && problem.reduce == Reduce::add && problem.include_self &&
         (problem.type == DType::i32 || problem.type == DType::i64);
}

RuleSizes sizes_of_rule(const ScatterProblem& problem) {
  RuleSizes sizes{};
  with_rule(problem, [&](auto rule) { sizes = sizes_of<decltype(rule)>; });
  return sizes;
}

/// Returns the route that `make_params(problem, setup, bytes of the copies)` gives for packed
/// copies. Returns nothing if no operand needs a copy, or the copies take more than
/// `bytes_per_point`.
template <class MakeParams>
std::optional<RouteParams> route_on_copies(const ScatterProblem& problem, const Packing packing,
                                           const std::int64_t bytes_per_point,
                                           const LaunchSetup& setup,
                                           const MakeParams& make_params) {
  Repacker repacker(problem, packing, setup);
  const auto bytes = static_cast<std::int64_t>(repacker.bytes());
  if (bytes == 0 || bytes / bytes_per_point > problem.point_count() ||
      !make_params(repacker.problem(), repacker.setup(), bytes)) {
    return {};
  }
  Repacking repacking = repacker.place();
  return RouteParams{make_params(repacker.problem(), repacker.setup(), bytes).value(),
                     std::move(repacking)};
}

std::int64_t slice_bytes(const ScatterProblem& problem) {
  return problem.count(Role::slice) * size_of(problem.type);
}

/// Under assign, a segmented reduce reads only the last value of each target.
bool skips_most_points(const ScatterProblem& problem, const RuleSizes& rule, const Tuning& tuning) {
  return rule.needs == Needs::last_value &&
         problem.point_count() > tuning.max_copied_points_per_winner * problem.target_count();
}

/// Line tiles repeat their work on the index for each element of a slice, whereas a segmented
/// reduce sorts the index once.
bool do_slices_spoil_lines(const ScatterProblem& problem, const RuleSizes& rule,
                           const LaunchSetup& setup) {
  const Tuning& tuning = setup.tuning;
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
      problem.point_count() / tuning.max_points_per_wide_segment > problem.target_count();
  const bool lie_across_points =
      has_wide_points(problem, 2 * sector_bytes) && !has_wide_slices(problem, sector_bytes);
  return (lie_across_points && !is_crowded) ||
         (slice_bytes(problem) >= tuning.min_slice_bytes_of_parts &&
          parts_of_lines(problem, rule, setup) > 1);
}

/// A partition sorts every element of a slice, so it wins only with narrow ones.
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
  const bool has_short_segments = 2 * points >= problem.target_count() &&
                                  points >> tuning.block_bits <= 4 * problem.target_count();
  return skips_most_points(problem, rule, tuning) || has_wide_points(problem, sector_bytes) ||
         (slice >= tuning.min_slice_of_short_segments && has_short_segments);
}

/// Atomics beat every route but tiles of whole lines, if the targets that are in use at one time
/// stay in the cache.
bool are_atomics_faster(const ScatterProblem& problem, const RuleSizes& rule,
                        const LaunchSetup& setup) {
  std::int64_t targets = problem.slot_count();
  std::int64_t in_use = targets;
  for (const int axis : ordinal_order(problem, true)) {
    if (problem.roles[axis] == Role::entry) {
      in_use = targets;
    } else {
      targets *= problem.shape.extents[axis];
    }
  }
  return in_use <= setup.tuning.cache_bytes / size_of(problem.type) &&
         (parts_of_lines(problem, rule, setup) != 1 || is_too_sparse(problem, setup.tuning));
}

/// Lines that lie side by side are packed if a tile cannot hold enough of them.
std::optional<RouteParams> route_by_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                          const LaunchSetup& setup, const bool is_small) {
  const Tuning& tuning = setup.tuning;
  if (!is_small && problem.count(Role::slice) <= tuning.max_narrow_slice &&
      parts_of_lines(problem, rule, setup) > tuning.max_parts_side_by_side) {
    const auto make_params = [&](const ScatterProblem& packed, const LaunchSetup& own,
                                 std::int64_t /*taken*/) {
      return line_tile_params(packed, rule, own);
    };
    if (auto route = route_on_copies(problem, Packing::lines, tuning.max_copied_bytes_per_point,
                                     setup, make_params)) {
      return route;
    }
  }
  if (const auto params = line_tile_params(problem, rule, setup)) {
    return RouteParams{*params, {}};
  }
  return {};
}

/// A partition needs keys and ordinals that step evenly through the operands. It packs those that
/// do not, if its own workspace leaves room.
std::optional<RouteParams> route_by_partition(const ScatterProblem& problem, const RuleSizes& rule,
                                              const LaunchSetup& setup, const bool is_small) {
  if (const auto params = partition_params(problem, rule, setup, INT64_MAX)) {
    return RouteParams{*params, {}};
  }
  // A segmented reduce reads the values of a slice together, which costs less than the copies.
  const bool suits_segments = !problem.out_grad && problem.count(Role::slice) > 1;
  if (is_small || suits_segments || problem.point_count() > INT32_MAX) {
    return {};
  }
  const std::int64_t most = setup.tuning.max_bytes_per_point;
  const auto make_params = [&](const ScatterProblem& packed, const LaunchSetup& own,
                               const std::int64_t taken) {
    return partition_params(packed, rule, own, most * problem.point_count() - taken);
  };
  return route_on_copies(problem, Packing::flat, most, setup, make_params);
}

/// A segmented reduce visits the points in no order, so slices that are not contiguous are packed.
RouteParams route_by_segments(const ScatterProblem& problem, const RuleSizes& rule,
                              const LaunchSetup& setup, const bool is_small) {
  const Tuning& tuning = setup.tuning;
  // Threads that go along the targets then lose less than a copy costs.
  const bool follows_targets = !problem.out_grad &&
                               problem.point_count() < problem.target_count() &&
                               !has_wide_slices(problem, sector_bytes);
  if (!is_small && !skips_most_points(problem, rule, tuning) && !follows_targets &&
      slice_bytes(problem) >= tuning.min_copied_slice_bytes) {
    const auto make_params = [&](const ScatterProblem& packed, const LaunchSetup& own,
                                 std::int64_t /*taken*/) {
      return std::optional(segmented_reduce_params(packed, rule, own));
    };
    if (auto route = route_on_copies(problem, Packing::slices, tuning.max_copied_bytes_per_point,
                                     setup, make_params)) {
      return *std::move(route);
    }
  }
  return {segmented_reduce_params(problem, rule, setup), {}};
}

}  // namespace

RouteParams choose_route(const ScatterProblem& problem, const LaunchSetup& setup) {
  const Tuning& tuning = setup.tuning;
  const RuleSizes rule = sizes_of_rule(problem);
  // Sorting the indices alone is cheap, but takes several launches.
  const bool is_small = problem.point_count() <= tuning.max_points_of_small_call;
  const bool is_wide = !is_small && has_wide_slices(problem, tuning.min_wide_slice_bytes);
  const auto may_take = [&](const Route route, const bool is_best) {
    return tuning.route == Route::automatic ? is_best : tuning.route == route;
  };

  const auto action = direct_action(problem);
  if (action && may_take(Route::direct, problem.is_conflict_free && problem.hits_only)) {
    return {direct_params(problem, *action, setup), {}};
  }
  if (is_integer_sum(problem) && !action &&
      may_take(Route::direct, !is_wide && are_atomics_faster(problem, rule, setup))) {
    return {atomic_add_params(problem, setup), {}};
  }
  if (may_take(Route::line_tiles, !is_wide && !do_slices_spoil_lines(problem, rule, setup))) {
    if (auto params = route_by_lines(problem, rule, setup, is_small)) {
      return *std::move(params);
    }
  }
  // Atomics lose to a partition at random targets beyond the cache, by up to 2.3 times. But they
  // win by more where neighbouring points have near targets, as in a mesh, and the host cannot
  // tell. A scalar is assigned by a partition there, so that it costs no more than values do.
  const bool are_targets_cached =
      problem.target_count() * size_of(problem.type) <= tuning.cache_bytes;
  const bool is_far_scalar = action == DirectParams::Action::assign && !are_targets_cached &&
                             problem.count(Role::slice) == 1 && is_scalar(problem.value);
  if (action && may_take(Route::direct, !is_wide && !is_far_scalar)) {
    return {direct_params(problem, *action, setup), {}};
  }
  if (may_take(Route::partition,
               !is_wide && (is_small || !do_slices_spoil_partition(problem, rule, tuning)))) {
    if (auto params = route_by_partition(problem, rule, setup, is_small)) {
      return *std::move(params);
    }
  }
  return route_by_segments(problem, rule, setup, is_small);
}

std::optional<TileParams> lean_line_tile_params(const ScatterProblem& problem, LaunchSetup setup) {
  Tuning& tuning = setup.tuning;
  const RuleSizes rule = sizes_of_rule(problem);
  const std::int64_t team_entries =
      min(problem.count(Role::entry),
          max(tuning.min_piece_entries, tuning.lean_entries_per_cell * problem.slot_count()));
  if (has_wide_slices(problem, tuning.min_wide_slice_bytes) ||
      problem.point_count() / team_entries < tuning.min_lean_teams ||
      parts_of_lines(problem, rule, setup) != 1) {
    return {};
  }
  tuning.piece_entries_per_cell = tuning.lean_entries_per_cell;
  tuning.min_teams = 1;
  return line_tile_params(problem, rule, setup);
}

}  // namespace kograd::impl::scatter::gpu
