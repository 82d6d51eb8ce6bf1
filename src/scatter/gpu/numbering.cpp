#include "scatter/gpu/numbering.hpp"

namespace kograd::impl::scatter::gpu {

Tensors::Tensors(const ScatterProblem& problem, const IndexGuard& call_guard)
    : x(data_of(problem.x)),
      out_grad(data_of(problem.out_grad)),
      out(data_of(problem.out)),
      value(data_of(problem.value)),
      result(data_of(problem.result)),
      include_self(problem.include_self && problem.reduce != Reduce::assign),
      hits_only(problem.hits_only),
      guard(call_guard) {}

AxisOrder key_order(const ScatterProblem& problem, const bool with_slices) {
  AxisOrder order(problem, {Role::line, with_slices ? Role::slice : Role::line});
  order.append_indices(problem);
  return order.follow(target_leader(problem));
}

AxisOrder ordinal_order(const ScatterProblem& problem, const bool with_slices) {
  AxisOrder order(problem, {Role::entry, Role::line, with_slices ? Role::slice : Role::line});
  return order.follow(operand_of(problem.indices[0]))
      .follow(point_leader(problem))
      .keep_entries_in_order(problem);
}

Numbering::Numbering(const ScatterProblem& problem, const bool with_slices)
    : keys{}, targets{}, points{} {
  const AxisOrder of_targets = key_order(problem, with_slices);
  targets = indexer_along<3>(problem, of_targets, {problem.x, problem.out_grad, problem.out});

  Operand key{this, DType::u8};  // Only its strides are used.
  std::int64_t stride = 1;
  for (const int axis : of_targets) {
    stride_of(key, axis) = stride;
    stride *= extent_along(problem, axis);
  }

  const AxisOrder of_points = ordinal_order(problem, with_slices);
  keys = points_along(problem, of_points, {key});
  points = indexer_along<2>(problem, of_points, {problem.value, problem.result});
}

}  // namespace kograd::impl::scatter::gpu
