#include "scatter/plan/replay.hpp"

#include "primitives/workspace_layout.hpp"
#include "scatter/axes.hpp"

#include <cstdlib>

namespace kograd::impl::scatter::plan {
namespace {

/// The axes of the keys. Those of the plan's index are sorted as they were when it was built.
AxisOrder key_axes(const ScatterProblem& problem, const PlannedIndex& plan) {
  AxisOrder lines(problem, {Role::line});
  lines.follow(operand_of(problem.indices[0]));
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
  return indexer_along<2>(problem, order.follow(operand_of(problem.indices[0])),
                          {problem.value, problem.result});
}

Replay::Replay(const ScatterProblem& problem, const PlannedIndex& plan, const RuleSizes& rule,
               const std::function<std::byte*(std::size_t)>& workspace)
    : data{data_of(problem.x), data_of(problem.out_grad), data_of(problem.out),
           data_of(problem.value), data_of(problem.result)},
      include_self(problem.include_self && problem.reduce != Reduce::assign),
      hits_only(problem.hits_only),
      targets(indexer_along<3>(problem, key_axes(problem, plan),
                               {problem.x, problem.out_grad, problem.out})),
      points(points_by_ordinal(problem)),
      slice(indexer_along<operand::count>(
          problem,
          AxisOrder(problem, {Role::slice})
              .follow(target_leader(problem))
              .follow(point_leader(problem)),
          {problem.x, problem.out_grad, problem.out, problem.value, problem.result})),
      segments(plan.segments) {
  // The points lead, as they are usually more than the targets, unless they are broadcast.
  const int leader = problem.result ? operand::result : operand::value;
  const std::int64_t in_slice = std::abs(slice.run_stride(leader));
  const std::int64_t between = std::abs(points.run_stride(leader - operand::value));
  is_slice_adjacent = in_slice != 0 && between != 0
                          ? in_slice < between
                          : has_wide_slices(problem, std::int64_t{2} * size_of(problem.type));

  if (folds(rule.needs) && segments.levels > 0) {
    WorkspaceLayout layout;
    Placed<std::byte> placed[Segments::max_levels] = {};
    for (int level = 1; level <= segments.levels; ++level) {
      placed[level - 1] = layout.add<std::byte>(segments.cell_count(level) * slice.size *
                                                static_cast<std::int64_t>(rule.total_bytes));
    }
    std::byte* const room = workspace(layout.bytes());
    for (int level = 0; level < segments.levels; ++level) {
      totals[level] = placed[level].in(room);
    }
  }
}

}  // namespace kograd::impl::scatter::plan
