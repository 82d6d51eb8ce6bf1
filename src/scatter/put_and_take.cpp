#include "scatter/put_and_take.hpp"

namespace kograd::impl::scatter {
namespace {

bool is_constant_along_entries(const ScatterProblem& problem) {
  for (int axis = 0; axis < problem.shape.rank; ++axis) {
    if (problem.roles[axis] == Role::entry && problem.value.strides[axis] != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

void read_targets(Steps& steps, const Tensor& x, const Operand& result) {
  ScatterProblem problem = steps.index_map().problem(x.type);
  problem.x = steps.index_map().at_targets(x);
  if (steps.index_map().has_index()) {
    problem.result = result;
    steps.gather(problem);
  } else {
    problem.mask = {};
    problem.out = result;
    steps.transfer(problem);
  }
}

void write_targets(Steps& steps, const Tensor& x, const Operand& value, const Tensor& out,
                   const Reduce reduce, const bool include_self) {
  const IndexMap& index_map = steps.index_map();
  const bool in_place = is_same_tensor(x, out);
  const bool hits_only = in_place || !index_map.is_dense_cover();
  if (hits_only && !in_place) {
    steps.copy(x, out);
  }

  ScatterProblem problem = index_map.problem(out.type);
  problem.out = index_map.at_targets(out);
  if (!index_map.has_index() && !index_map.is_filtered() &&
      (reduce == Reduce::assign || hits_only)) {
    problem.x = value;
    problem.out.add = reduce == Reduce::add;
    steps.transfer(problem);
    return;
  }

  problem.x = hits_only ? problem.out : index_map.at_targets(x);
  problem.value = value;
  problem.reduce = reduce;
  problem.include_self = include_self;
  problem.hits_only = hits_only;
  if (index_map.has_index()) {
    problem.is_conflict_free |= reduce == Reduce::assign && is_constant_along_entries(problem);
    steps.scatter(problem);
  } else {
    if (!problem.mask) {
      problem.mask = steps.one(DType::boolean);
    }
    steps.transfer(problem);
  }
}

bool take(Engine& engine, IndexMap& index_map, const Tensor& x, const Tensor& out) {
  Steps steps(engine, Summation::repeatable, index_map, false);
  if (!index_map.is_empty()) {
    read_targets(steps, x, index_map.at_points(out));
  }
  return steps.finish();
}

bool take_grad(Engine& engine, const Summation summation, IndexMap& index_map,
               const Tensor& out_grad, const Gradient& x_grad) {
  const bool adds = x_grad.store == Gradient::Store::add;
  Steps steps(engine, summation, index_map, adds);
  const Tensor& out = x_grad.tensor;
  if (!index_map.is_empty()) {
    write_targets(steps, adds ? out : steps.zeros(out.type, out.shape),
                  index_map.at_points(out_grad), out,
                  index_map.is_unique() && !adds ? Reduce::assign : Reduce::add);
  } else if (!adds) {
    steps.copy(steps.zeros(out.type, out.shape), out);
  }
  return steps.finish();
}

bool put(Engine& engine, const Summation summation, IndexMap& index_map, const Tensor& x,
         const Value& value, const Tensor& out, const Reduce reduce, const bool include_self) {
  const bool in_place = is_same_tensor(x, out);
  Steps steps(engine, summation, index_map, in_place, &value);
  if (!index_map.is_empty()) {
    write_targets(steps, x, steps.value(x.type), out, reduce, include_self);
  } else if (!in_place) {
    steps.copy(x, out);
  }
  return steps.finish();
}

}  // namespace kograd::impl::scatter
