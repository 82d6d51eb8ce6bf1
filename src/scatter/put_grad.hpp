/// \file
/// The gradient of put_along_axis and index_put.
#pragma once

#include "scatter/index_map.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <optional>

namespace kograd::impl::scatter {

/// Whether the gradient depends on the operands themselves.
constexpr bool reads_operands(const Reduce reduce) {
  return reduce == Reduce::mul || reduce == Reduce::amin || reduce == Reduce::amax;
}

/// Checked arguments.
struct PutGrad {
  const Tensor& out_grad;
  const Gradient& x_grad;
  const Gradient& value_grad;
  Tensor value_grad_at_points;  ///< With the shape of the selection.
  Reduce reduce;
  bool include_self;

  /// Needed only under `reads_operands`, and `x` only with `include_self`.
  const Tensor* x = nullptr;
  const Value* value = nullptr;  ///< A tensor has the shape of the selection.
};

/// Returns whether a step may have reported an error.
bool put_grad(Engine& engine, Summation summation, IndexMap& index_map, const PutGrad& arguments);

}  // namespace kograd::impl::scatter
