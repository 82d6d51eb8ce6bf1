#include "scatter/gpu/plan_staging.hpp"

#include "primitives/workspace_layout.hpp"

namespace kograd::impl::scatter::gpu {

std::optional<Staging> staging_params(const ScatterProblem& problem, const PlannedIndex& plan,
                                      const RuleSizes& rule, const LaunchSetup& setup) {
  if (!plan.staged_places || problem.out_grad || !folds(rule.needs) || is_complex(problem.type) ||
      problem.count(Role::slice) > 1) {
    return {};
  }
  const StridedIndexer<2> points = plan::points_by_ordinal(problem);
  const std::int64_t size = size_of(problem.type);
  if (points.rank > 1 || points.run_stride(0) == 0) {
    return {};
  }

  WorkspaceLayout layout;
  layout.add<std::byte>(points.size * size);
  std::byte* values = nullptr;
  const auto room_after_values = [&](const std::size_t bytes) {
    values = setup.workspace(layout.bytes() + bytes);
    return values + layout.bytes();
  };
  Replay replay(problem, plan, rule, room_after_values);
  if (values == nullptr) {
    room_after_values(0);
  }
  IndexerBuilder<2> staged;
  staged.add(points.size, {{size, 0}});
  replay.points = staged.in_order();
  replay.data[operand::value].bytes = values;
  replay.segments.ordinals = plan.staged_places;

  ScatterProblem gather;
  gather.shape = {1, {points.size}};
  gather.index_count = 1;
  gather.indices[0] = {plan.staged_ordinals.bytes, plan.staged_ordinals.type, points.size, {1}};
  gather.type = problem.type;
  gather.x = {problem.value.data, problem.type, false, {}, {points.run_stride(0) / size}};
  gather.result = {values, problem.type, false, {1}};
  return Staging{direct_params(gather, DirectParams::Action::gather, setup), replay};
}

}  // namespace kograd::impl::scatter::gpu
