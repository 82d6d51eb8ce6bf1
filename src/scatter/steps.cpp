#include "scatter/steps.hpp"

#include "core/tensor.hpp"
#include "primitives/workspace_layout.hpp"
#include "scatter/simplify.hpp"

#include <algorithm>
#include <cstring>

namespace kograd::impl::scatter {

bool is_same_tensor(const Tensor& a, const Tensor& b) {
  bool is_same = a.data == b.data && a.shape == b.shape;
  for (int axis = 0; is_same && axis < a.shape.rank; ++axis) {
    is_same = a.shape.extents[axis] == 1 || a.strides[axis] == b.strides[axis];
  }
  return is_same;
}

Steps::Steps(Engine& engine, const Summation summation, IndexMap& index_map, const bool protect,
             const Value* value, const std::size_t temporary_bytes)
    : engine_(engine), summation_(summation), index_map_(index_map), value_(value) {
  engine.begin(index_map.checks(), protect && index_map.may_fail());
  WorkspaceLayout layout;
  const auto lists = layout.add<std::int64_t>(index_map.list_size());
  const auto temporaries = layout.add<std::byte>(static_cast<std::int64_t>(temporary_bytes));
  std::byte* const staging = layout.bytes() > 0 ? engine.staging(layout.bytes()) : nullptr;
  temporaries_ = temporaries.in(staging);
  index_map.list_masks(engine, lists.in(staging));
}

bool Steps::finish() {
  engine_.end();
  return index_map_.may_fail();
}

Constants* Steps::constants() {
  if (constants_ == nullptr) {
    Constants constants;
    if (const auto* scalar = std::get_if<HostScalar>(value_)) {
      std::memcpy(constants.scalar, scalar->bytes, sizeof(constants.scalar));
    }
    // An Operand's pointer is not const, but these are only ever read.
    constants_ = const_cast<Constants*>(engine_.place(constants));
  }
  return constants_;
}

Operand Steps::value(const DType type) {
  const auto* tensor = std::get_if<Tensor>(value_);
  return tensor != nullptr ? index_map_.at_points(*tensor) : Operand{constants()->scalar, type};
}

Tensor Steps::zeros(const DType type, const Shape& shape) {
  return {constants()->zeros, type, shape};
}

Operand Steps::one(const DType type) { return {&constants()->one, type}; }

void Steps::copy(const Tensor& from, const Tensor& to, const bool add) {
  if (element_count(to.shape) == 0) {
    return;
  }
  ScatterProblem problem;
  problem.shape = to.shape;
  problem.type = to.type;
  problem.x = {from.data, from.type};
  problem.out = {to.data, to.type, add};
  std::fill_n(problem.roles, to.shape.rank, Role::slice);
  std::copy_n(from.strides, to.shape.rank, problem.x.strides);
  std::copy_n(to.strides, to.shape.rank, problem.out.strides);
  transfer(problem);
}

const ScatterProblem& Steps::prepare(ScatterProblem& problem) const {
  problem.summation = summation_;
  const bool only_moves =
      problem.reduce == Reduce::assign && !problem.out.add && !problem.result.add;
  simplify(problem, only_moves, constants_ == nullptr ? nullptr : constants_->zeros);
  return problem;
}

void Steps::transfer(ScatterProblem& problem) { engine_.transfer(prepare(problem)); }

void Steps::gather(ScatterProblem& problem) {
  prepare(problem);
  if (index_map_.plan() != nullptr && engine_.gathers_faster_by_replay(problem)) {
    // A gather is the gradient of a sum.
    problem.out_grad = problem.x;
    problem.reduce = Reduce::add;
    engine_.replay(problem, *index_map_.plan());
  } else {
    engine_.gather(problem);
  }
}

void Steps::scatter(ScatterProblem& problem) {
  prepare(problem);
  if (const PlannedIndex* plan = index_map_.plan()) {
    engine_.replay(problem, *plan);
  } else if (problem.out_grad) {
    engine_.scatter_grad(problem);
  } else {
    engine_.scatter(problem);
  }
}

void Steps::sum(ScatterProblem& problem) {
  problem.reduce = Reduce::add;
  prepare(problem);
  if (index_map_.plan() != nullptr) {
    // Each backend groups these sums in its own way, and only the portable sum hides that.
    problem.summation = Summation::portable;
  }
  engine_.sum(problem);
}

}  // namespace kograd::impl::scatter
