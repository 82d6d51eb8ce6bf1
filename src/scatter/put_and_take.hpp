/// \file
/// Reading and writing a selection, whether or not it has an index.
#pragma once

#include "scatter/steps.hpp"

namespace kograd::impl::scatter {

/// `result = x[target]` at every point, those that a filter rejects too.
/// \pre The selection is not empty, and has no index if `result.add` is set.
void read_targets(Steps& steps, const Tensor& x, const Operand& result);

/// Reduces `value` into the targets that it hits. If `x` and `out` are not the same tensor, the
/// other elements of `out` get those of `x`. \pre The selection is not empty.
void write_targets(Steps& steps, const Tensor& x, const Operand& value, const Tensor& out,
                   Reduce reduce, bool include_self = true);

/// These are the operators, for arguments that have been checked. A tensor at the points has the
/// shape of the selection. Each returns whether a step may have reported an error.
bool take(Engine& engine, IndexMap& index_map, const Tensor& x, const Tensor& out);

bool take_grad(Engine& engine, Summation summation, IndexMap& index_map, const Tensor& out_grad,
               const Gradient& x_grad);

bool put(Engine& engine, Summation summation, IndexMap& index_map, const Tensor& x,
         const Value& value, const Tensor& out, Reduce reduce, bool include_self);

}  // namespace kograd::impl::scatter
