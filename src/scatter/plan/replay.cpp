#include "scatter/plan/replay.hpp"

#include "core/workspace_layout.hpp"
#include "scatter/gpu/axes.hpp"

#include <cstdlib>

namespace kograd::impl::planned {
namespace {

using gpu::AxisOrder;

/// The axes of the keys. Those of the plan's index are sorted as they were when it was built.
AxisOrder key_axes(const ScatterProblem& problem, const PlannedIndex& plan) {
  AxisOrder lines(problem, {Role::line});
  lines.follow(gpu::operand_of(problem.indices[0]));
  if (plan.are_lines_adjacent) {
    lines.append_indices(problem);
    return lines;
  }
  AxisOrder order;
  order.append_indices(problem);
  for (const int axis : lines) {
    order.append(axis);
  }
  return order;
}

}  // namespace

StridedIndexer<2> points_by_ordinal(const ScatterProblem& problem) {
  AxisOrder order(problem, {Role::entry, Role::line});
  return gpu::indexer_along<2>(problem, order.follow(gpu::operand_of(problem.indices[0])),
                               {problem.value, problem.result});
}

Replay::Replay(const ScatterProblem& problem, const PlannedIndex& plan, const gpu::RuleSizes& rule,
               const std::function<std::byte*(std::size_t)>& workspace)
    : data{gpu::data_of(problem.x), gpu::data_of(problem.out_grad), gpu::data_of(problem.out),
           gpu::data_of(problem.value), gpu::data_of(problem.result)},
      include_self(problem.include_self && problem.reduce != Reduce::assign),
      hits_only(problem.hits_only),
      targets(gpu::indexer_along<3>(problem, key_axes(problem, plan),
                                    {problem.x, problem.out_grad, problem.out})),
      points(points_by_ordinal(problem)),
      slice(gpu::indexer_along<operand::count>(
          problem,
          AxisOrder(problem, {Role::slice})
              .follow(gpu::target_leader(problem))
              .follow(gpu::point_leader(problem)),
          {problem.x, problem.out_grad, problem.out, problem.value, problem.result})),
      runs(plan.runs) {
  // The points lead, as they are usually more than the targets, unless they are broadcast.
  const int leader = problem.result ? operand::result : operand::value;
  const std::int64_t in_slice = std::abs(slice.run_stride(leader));
  const std::int64_t between = std::abs(points.run_stride(leader - operand::value));
  is_slice_adjacent = in_slice != 0 && between != 0
                          ? in_slice < between
                          : gpu::has_wide_slices(problem, std::int64_t{2} * size_of(problem.type));

  if (gpu::folds(rule.needs) && runs.levels > 0) {
    WorkspaceLayout layout;
    Placed<std::byte> placed[Runs::max_levels] = {};
    for (int level = 1; level <= runs.levels; ++level) {
      placed[level - 1] = layout.add<std::byte>(runs.cell_count(level) * slice.size *
                                                static_cast<std::int64_t>(rule.total_bytes));
    }
    std::byte* const room = workspace(layout.bytes());
    for (int level = 0; level < runs.levels; ++level) {
      totals[level] = placed[level].in(room);
    }
  }
}

}  // namespace kograd::impl::planned
