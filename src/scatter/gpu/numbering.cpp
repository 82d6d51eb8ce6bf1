#include "scatter/gpu/numbering.hpp"

namespace kograd::impl::gpu {

Tensors::Tensors(const ScatterProblem& problem, const Guard& call_guard)
    : x(data_of(problem.x)),
      out_grad(data_of(problem.out_grad)),
      out(data_of(problem.out)),
      value(data_of(problem.value)),
      result(data_of(problem.result)),
      include_self(problem.include_self && problem.reduce != Reduce::assign),
      hits_only(problem.hits_only),
      guard(call_guard) {}

Numbering::Numbering(const ScatterProblem& problem, const bool with_slices)
    : keys{}, targets{}, points{} {
  const Role other = with_slices ? Role::slice : Role::line;
  AxisOrder of_targets(problem, {Role::line, other});
  of_targets.append_indices(problem);
  of_targets.follow(target_leader(problem));
  targets = walk_along<3>(problem, of_targets, {problem.x, problem.out_grad, problem.out});

  Operand key{this, DType::u8};  // Only its strides are used.
  std::int64_t stride = 1;
  for (const int axis : of_targets) {
    stride_of(key, axis) = stride;
    stride *= extent_along(problem, axis);
  }

  AxisOrder of_points(problem, {Role::entry, Role::line, other});
  of_points.follow(operand_of(problem.indices[0]))
      .follow(point_leader(problem))
      .keep_entries_in_order(problem);
  keys = points_along(problem, of_points, {key});
  points = walk_along<2>(problem, of_points, {problem.value, problem.result});
}

}  // namespace kograd::impl::gpu
