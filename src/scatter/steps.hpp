/// \file
/// Runs the steps of one call on its Engine.
#pragma once

#include "scatter/index_map.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <cstddef>

namespace kograd::impl::scatter {

/// Whether both have the same elements at the same coordinates: an update in place.
bool is_same_tensor(const Tensor& a, const Tensor& b);

/// Each step simplifies its problem in place, and hands it to the Engine. If the IndexMap has a
/// plan, the steps in which points meet become replays of it.
class Steps {
 public:
  /// Begins the Engine and lists the masks. `protect` is that of Engine::begin, `value` is the
  /// call's value if it has one, and `temporary_bytes` the size of `temporaries()`.
  Steps(Engine& engine, Summation summation, IndexMap& index_map, bool protect,
        const Value* value = nullptr, std::size_t temporary_bytes = 0);

  /// Ends the Engine. Returns whether it may have reported an error.
  bool finish();

  const IndexMap& index_map() const { return index_map_; }
  std::byte* temporaries() const { return temporaries_; }

  /// The call's value at the points. If it is a tensor, it has the shape of the selection.
  Operand value(DType type);

  /// Tensors with the same element everywhere.
  Tensor zeros(DType type, const Shape& shape = {});
  Operand one(DType type);

  /// `to = from`, or `to += from`, for tensors of one shape.
  void copy(const Tensor& from, const Tensor& to, bool add = false);

  void transfer(ScatterProblem& problem);
  void gather(ScatterProblem& problem);

  /// Engine::scatter, or its gradient if the problem has an `out_grad`.
  void scatter(ScatterProblem& problem);

  void sum(ScatterProblem& problem);

 private:
  /// Places the constants when they are first needed, because on a GPU that costs a launch.
  Constants* constants();

  const ScatterProblem& prepare(ScatterProblem& problem) const;

  Engine& engine_;
  Summation summation_;
  const IndexMap& index_map_;
  const Value* value_;
  std::byte* temporaries_ = nullptr;
  Constants* constants_ = nullptr;
};

}  // namespace kograd::impl::scatter
