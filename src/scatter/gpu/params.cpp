#include "scatter/gpu/params.hpp"

#include "scatter/axes.hpp"

#include <utility>

namespace kograd::impl::scatter::gpu {
namespace {

AxisOrder all_axes_of(const ScatterProblem& problem) {
  return {problem, {Role::entry, Role::line, Role::slice}};
}

/// Whether the operand has an axis in `order` that is closer in memory than any in `others`.
bool is_closer_along(const Operand& operand, const AxisOrder& order, const AxisOrder& others) {
  const auto distance = [&](const AxisOrder& axes) {
    const bool moves = axes.begin() != axes.end() && stride_along(operand, *axes.begin()) != 0;
    return moves ? std::abs(stride_along(operand, *axes.begin())) : INT64_MAX;
  };
  return distance(order) < distance(others);
}

/// For points that may be taken in any order. If a run is too short for a warp, neighbouring
/// threads go along the run, and each thread's strip goes along the next axis.
StripLaunch unordered_strip_launch(Points points, const int element_size, const LaunchSetup& setup,
                                   const bool goes_across_runs = false) {
  StridedIndexer<Points::operands + max_rank>& indexer = points.indexer;
  const std::int64_t run = indexer.run_length();
  if (indexer.rank == 1 || run * element_size >= setup.tuning.min_run_bytes ||
      indexer.axes[1].extent.value() < batch_length) {
    StripLaunch grid = strip_launch(points, setup);
    if (goes_across_runs) {
      grid.strips.go_across_runs();
    }
    return grid;
  }
  std::swap(indexer.axes[0], indexer.axes[1]);
  points.runs_in_slices = !points.is_any_index_moving();
  StripLaunch grid = strip_launch(points, setup);
  grid.strips.go_side_by_side(run);
  return grid;
}

/// As many threads as there are `items` go to each result, but adjacent results first get a warp.
SumParams::Shape shape_of_sum(const std::int64_t results, const std::int64_t items,
                              const bool are_results_adjacent, const LaunchSetup& setup) {
  const int team_size = setup.elementwise_team_size();
  const int team_bits = ceil_log2(team_size);
  const int least_result_bits =
      are_results_adjacent ? ceil_log2(min<std::int64_t>(results, setup.warp_width)) : 0;
  const int worker_bits = min(ceil_log2(items), team_bits - least_result_bits);
  const int result_bits = team_bits - worker_bits;
  const std::int64_t groups = ceil_div(results, 1 << result_bits);
  return {result_bits, worker_bits, are_results_adjacent, Divisor(groups), {groups, team_size}};
}

}  // namespace

Points points_along(const ScatterProblem& problem, const AxisOrder& order,
                    const std::array<Operand, Points::operands>& operands) {
  std::array<Operand, Points::operands + max_rank> all;
  std::copy(operands.begin(), operands.end(), all.begin());
  Points points{{}, problem.index_count, {}, true};
  for (int number = 0; number < problem.index_count; ++number) {
    const Index& index = problem.indices[number];
    Operand& operand = all[Points::operands + number];
    operand = operand_of(index);
    points.indices[number] = {data_of(operand), index.extent,
                              stride_along(operands[0], max_axes + number)};
  }
  points.indexer = indexer_along(problem, order, all);
  points.runs_in_slices = !points.is_any_index_moving();
  return points;
}

StripLaunch strip_launch(const Points& points, const LaunchSetup& setup) {
  const Strips strips(points.indexer.size, points.indexer.run_length(), batch_length,
                      setup.warp_width);
  return {points, strips, League::for_each_of(strips.count(), setup.elementwise_team_size()),
          setup.guard};
}

TransferParams transfer_params(const ScatterProblem& problem, const LaunchSetup& setup) {
  const Points points = points_along(problem, all_axes_of(problem).follow(problem.out),
                                     {problem.x, problem.out, problem.value, problem.mask});
  return {unordered_strip_launch(points, size_of(problem.type), setup),
          data_of(problem.x),
          data_of(problem.out),
          data_of(problem.value),
          data_of(problem.mask),
          problem.reduce == Reduce::add,
          problem.hits_only};
}

ScatterProblem region_copy(const ScatterProblem& problem) {
  AxisOrder region(problem, {Role::line, Role::slice});
  region.append_indices(problem);
  return copy_along(problem, region, problem.x, problem.out);
}

DirectParams direct_params(const ScatterProblem& problem, const DirectParams::Action action,
                           const LaunchSetup& setup) {
  const Operand& target = target_leader(problem);
  const Operand& point = point_leader(problem);
  // The sorts are stable, so each orders the axes along which the next one's operand does not move.
  AxisOrder order = all_axes_of(problem).follow(target).follow(operand_of(problem.indices[0]));
  if (action == DirectParams::Action::gather || !has_wide_slices(problem, sector_bytes)) {
    order.follow(point);
  } else {
    order.follow(target);
  }
  // Where lines lie side by side, a bundle of them is finished while its targets are in the cache.
  const bool goes_across_runs =
      order.begin() != order.end() && problem.roles[*order.begin()] == Role::line;
  const StripLaunch grid = unordered_strip_launch(points_along(problem, order, {target, point}),
                                                  size_of(problem.type), setup, goes_across_runs);
  return {grid, TypedData::of(target.data, target.type, action == DirectParams::Action::add),
          data_of(point), action};
}

AtomicAddParams atomic_add_params(const ScatterProblem& problem, const LaunchSetup& setup) {
  const DirectParams direct = direct_params(problem, DirectParams::Action::add_atomically, setup);
  const League& batches = direct.grid.threads;
  const auto rounds = static_cast<int>(clamp<std::int64_t>(
      batches.teams / setup.tuning.min_atomic_add_teams, 1, setup.tuning.max_atomic_add_rounds));
  return {direct, {ceil_div(batches.teams, rounds), batches.team_size}, rounds};
}

CheckParams check_params(const Tensor& index, const bool only_if_noticed,
                         const LaunchSetup& setup) {
  IndexerBuilder<2> builder;
  std::int64_t position_stride = 1;
  for (int axis = index.shape.rank - 1; axis >= 0; --axis) {
    if (index.strides[axis] != 0) {
      builder.add(index.shape.extents[axis],
                  {{index.strides[axis] * size_of(index.type), position_stride}});
    }
    position_stride *= index.shape.extents[axis];
  }
  const StridedIndexer<2> indexer = builder.following(0);
  const Strips strips(indexer.size, indexer.run_length(), batch_length, setup.warp_width);
  League threads = League::for_each_of(strips.count(), setup.elementwise_team_size());
  threads.teams = min(threads.teams,
                      only_if_noticed ? setup.tuning.idle_check_teams : setup.tuning.check_teams);
  return {indexer,     strips,         threads, TypedData::of(index.data, index.type),
          setup.guard, only_if_noticed};
}

MaskParams mask_params(const MaskList& list, const LaunchSetup& setup) {
  IndexerBuilder<1> builder;
  for (int axis = list.mask.shape.rank - 1; axis >= 0; --axis) {
    builder.add(list.mask.shape.extents[axis], {{list.mask.strides[axis]}});
  }
  MaskParams params{};
  params.indexer = list.count > 0 ? builder.in_order() : builder.following(0);
  params.mask = TypedData::of(list.mask.data, list.mask.type);
  const int team_size = setup.elementwise_team_size();
  params.is_packed = params.indexer.rank == 1 && params.indexer.run_stride(0) == 1 &&
                     params.indexer.origin[0] == 0 &&
                     reinterpret_cast<std::uintptr_t>(list.mask.data) % 8 == 0;
  const std::int64_t batch =
      std::int64_t{team_size} * (params.is_packed ? mask_word_length : batch_length);
  params.span = batch * ceil_div(params.indexer.size, batch * setup.tuning.counting_teams);
  params.threads = {ceil_div(params.indexer.size, params.span), team_size};
  std::byte* const counts = setup.workspace((params.threads.teams + 1) * sizeof(std::uint64_t));
  params.scan = {reinterpret_cast<std::uint64_t*>(counts), params.threads.teams, 1, team_size};
  params.guard = setup.guard;
  params.count = list.count;
  params.may_stretch = list.may_stretch;
  params.part_count = list.parts.rank;
  for (int part = 0; part < list.parts.rank; ++part) {
    params.parts[part] = Divisor(list.parts.extents[part]);
  }
  params.lists = list.lists;
  return params;
}

SumParams sum_params(const ScatterProblem& problem, const std::size_t total_bytes,
                     const LaunchSetup& setup) {
  SumParams params{};
  AxisOrder terms;
  AxisOrder results;
  params.term_count = params.result_count = 1;
  AxisOrder order = all_axes_of(problem);
  if (problem.index_count > 0) {
    order.follow(operand_of(problem.indices[0]));
  }
  // Along an entry axis the index moves and x does not; x leads only where its neighbours are read.
  const bool x_leads = problem.index_count == 0 || has_wide_slices(problem, sector_bytes);
  const Operand leader = x_leads ? problem.x : operand_of(problem.indices[0]);
  for (const int axis : order.follow(leader)) {
    const bool is_summed = problem.result.strides[axis] == 0;
    (is_summed ? terms : results).append(axis);
    (is_summed ? params.term_count : params.result_count) *= problem.shape.extents[axis];
  }
  const bool are_results_adjacent = is_closer_along(leader, results, terms);
  order = terms;
  for (const int axis : results) {
    order.append(axis);
  }
  params.points =
      points_along(problem, order, {problem.x, problem.mask, problem.out, problem.result});
  const int adjacent =
      are_results_adjacent
          ? 1 << ceil_log2(min<std::int64_t>(params.result_count, setup.warp_width))
          : 1;
  params.strips =
      Strips(params.term_count, params.term_count == 1 ? 1 : params.points.indexer.run_length(),
             batch_length, setup.warp_width / adjacent);

  params.of_terms =
      shape_of_sum(params.result_count, params.strips.count(), are_results_adjacent, setup);
  const std::int64_t workers = 1 << params.of_terms.worker_bits;
  const std::int64_t wanted_chunks =
      ceil_div(setup.tuning.sum_teams, params.of_terms.groups.value());
  params.chunk_strips = workers * max(ceil_div(params.strips.count(), workers * wanted_chunks),
                                      setup.tuning.min_sum_strips);
  params.chunks = ceil_div(params.strips.count(), params.chunk_strips);
  params.of_terms.threads.teams *= params.chunks;
  if (params.chunks > 1) {
    params.of_chunks = shape_of_sum(params.result_count, params.chunks, false, setup);
    params.totals = setup.workspace(params.chunks * params.result_count * total_bytes);
  }
  params.x = data_of(problem.x);
  params.mask = data_of(problem.mask);
  params.out = data_of(problem.out);
  params.result = data_of(problem.result);
  params.hits_only = problem.hits_only;
  params.guard = setup.guard;
  return params;
}

}  // namespace kograd::impl::scatter::gpu
