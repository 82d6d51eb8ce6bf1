#include "scatter/gpu/plans.hpp"

#include "scatter/gpu/axes.hpp"

#include <utility>

namespace kograd::impl::gpu {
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

/// For points in any order. If runs are too short for a warp, threads go along them and strips
/// along the next axis.
Stream unordered_stream_of(Points points, const int element_size, const Setting& setting,
                           const bool goes_across_runs = false) {
  StridedIndexer<Points::operands + max_rank>& indexer = points.indexer;
  const std::int64_t run = indexer.run_length();
  if (indexer.rank == 1 || run * element_size >= setting.tuning.min_run_bytes ||
      indexer.axes[1].extent.value() < batch_length) {
    Stream stream = stream_of(points, setting);
    if (goes_across_runs) {
      stream.strips.go_across_runs();
    }
    return stream;
  }
  std::swap(indexer.axes[0], indexer.axes[1]);
  points.runs_in_slices = !points.is_any_index_moving();
  Stream stream = stream_of(points, setting);
  stream.strips.go_side_by_side(run);
  return stream;
}

/// As many threads as there are `items` go to each result, but adjacent results first get a warp.
SumPlan::Shape shape_of_sum(const std::int64_t results, const std::int64_t items,
                            const bool are_results_adjacent, const Setting& setting) {
  const int team_size = setting.stream_team_size();
  const int team_bits = ceil_log2(team_size);
  const int least_result_bits =
      are_results_adjacent ? ceil_log2(min<std::int64_t>(results, setting.warp_width)) : 0;
  const int worker_bits = min(ceil_log2(items), team_bits - least_result_bits);
  const int result_bits = team_bits - worker_bits;
  const std::int64_t groups = ceil_div(results, 1 << result_bits);
  return {result_bits, worker_bits, are_results_adjacent, Divisor(groups), {groups, team_size}};
}

}  // namespace

Stream stream_of(const Points& points, const Setting& setting) {
  const Strips strips(points.indexer.size, points.indexer.run_length(), batch_length,
                      setting.warp_width);
  return {points, strips, Threads::for_each_of(strips.count(), setting.stream_team_size()),
          setting.guard};
}

TransferPlan plan_transfer(const ScatterProblem& problem, const Setting& setting) {
  const Points points = points_along(problem, all_axes_of(problem).follow(problem.out),
                                     {problem.x, problem.out, problem.value, problem.mask});
  return {unordered_stream_of(points, size_of(problem.type), setting),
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

DirectPlan plan_direct(const ScatterProblem& problem, const DirectPlan::Action action,
                       const Setting& setting) {
  const Operand& target = target_leader(problem);
  const Operand& point = point_leader(problem);
  // Each sort settles the axes along which the next one's leader does not move.
  AxisOrder order = all_axes_of(problem).follow(target).follow(operand_of(problem.indices[0]));
  if (action == DirectPlan::Action::gather || !has_wide_slices(problem, sector_bytes)) {
    order.follow(point);
  } else {
    order.follow(target);
  }
  // Where lines lie side by side, a bundle of them is finished while its targets are in the cache.
  const bool goes_across_runs =
      order.begin() != order.end() && problem.roles[*order.begin()] == Role::line;
  const Stream stream = unordered_stream_of(points_along(problem, order, {target, point}),
                                            size_of(problem.type), setting, goes_across_runs);
  return {stream, Data::of(target.data, target.type, action == DirectPlan::Action::add),
          data_of(point), action};
}

TallyPlan plan_tally(const ScatterProblem& problem, const Setting& setting) {
  const DirectPlan direct = plan_direct(problem, DirectPlan::Action::add_atomically, setting);
  const Threads& batches = direct.stream.threads;
  const auto rounds = static_cast<int>(clamp<std::int64_t>(
      batches.teams / setting.tuning.min_tally_teams, 1, setting.tuning.max_tally_rounds));
  return {direct, {ceil_div(batches.teams, rounds), batches.team_size}, rounds};
}

CheckPlan plan_check(const Tensor& index, const bool only_if_noticed, const Setting& setting) {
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
  const Strips strips(indexer.size, indexer.run_length(), batch_length, setting.warp_width);
  Threads threads = Threads::for_each_of(strips.count(), setting.stream_team_size());
  threads.teams = min(threads.teams, only_if_noticed ? setting.tuning.idle_check_teams
                                                     : setting.tuning.check_teams);
  return {indexer,       strips,         threads, Data::of(index.data, index.type),
          setting.guard, only_if_noticed};
}

MaskPlan plan_mask(const MaskList& list, const Setting& setting) {
  IndexerBuilder<1> builder;
  for (int axis = list.mask.shape.rank - 1; axis >= 0; --axis) {
    builder.add(list.mask.shape.extents[axis], {{list.mask.strides[axis]}});
  }
  MaskPlan plan{};
  plan.indexer = list.count > 0 ? builder.in_order() : builder.following(0);
  plan.mask = Data::of(list.mask.data, list.mask.type);
  const int team_size = setting.stream_team_size();
  plan.is_packed = plan.indexer.rank == 1 && plan.indexer.run_stride(0) == 1 &&
                   plan.indexer.origin[0] == 0 &&
                   reinterpret_cast<std::uintptr_t>(list.mask.data) % 8 == 0;
  const std::int64_t batch =
      std::int64_t{team_size} * (plan.is_packed ? mask_word_length : batch_length);
  plan.stretch = batch * ceil_div(plan.indexer.size, batch * setting.tuning.counting_teams);
  plan.threads = {ceil_div(plan.indexer.size, plan.stretch), team_size};
  std::byte* const counts = setting.workspace((plan.threads.teams + 1) * sizeof(std::uint64_t));
  plan.scan = {reinterpret_cast<std::uint64_t*>(counts), plan.threads.teams, 1, team_size};
  plan.guard = setting.guard;
  plan.count = list.count;
  plan.may_stretch = list.may_stretch;
  plan.part_count = list.parts.rank;
  for (int part = 0; part < list.parts.rank; ++part) {
    plan.parts[part] = Divisor(list.parts.extents[part]);
  }
  plan.lists = list.lists;
  return plan;
}

SumPlan plan_sum(const ScatterProblem& problem, const std::size_t total_bytes,
                 const Setting& setting) {
  SumPlan plan{};
  AxisOrder terms;
  AxisOrder results;
  plan.term_count = plan.result_count = 1;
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
    (is_summed ? plan.term_count : plan.result_count) *= problem.shape.extents[axis];
  }
  const bool are_results_adjacent = is_closer_along(leader, results, terms);
  order = terms;
  for (const int axis : results) {
    order.append(axis);
  }
  plan.points =
      points_along(problem, order, {problem.x, problem.mask, problem.out, problem.result});
  const int adjacent =
      are_results_adjacent
          ? 1 << ceil_log2(min<std::int64_t>(plan.result_count, setting.warp_width))
          : 1;
  plan.strips = Strips(plan.term_count, plan.term_count == 1 ? 1 : plan.points.indexer.run_length(),
                       batch_length, setting.warp_width / adjacent);

  plan.of_terms =
      shape_of_sum(plan.result_count, plan.strips.count(), are_results_adjacent, setting);
  const std::int64_t workers = 1 << plan.of_terms.worker_bits;
  const std::int64_t wanted_chunks =
      ceil_div(setting.tuning.sum_teams, plan.of_terms.groups.value());
  plan.chunk_strips = workers * max(ceil_div(plan.strips.count(), workers * wanted_chunks),
                                    setting.tuning.min_sum_strips);
  plan.chunks = ceil_div(plan.strips.count(), plan.chunk_strips);
  plan.of_terms.threads.teams *= plan.chunks;
  if (plan.chunks > 1) {
    plan.of_chunks = shape_of_sum(plan.result_count, plan.chunks, false, setting);
    plan.totals = setting.workspace(plan.chunks * plan.result_count * total_bytes);
  }
  plan.x = data_of(problem.x);
  plan.mask = data_of(problem.mask);
  plan.out = data_of(problem.out);
  plan.result = data_of(problem.result);
  plan.hits_only = problem.hits_only;
  plan.guard = setting.guard;
  return plan;
}

}  // namespace kograd::impl::gpu
