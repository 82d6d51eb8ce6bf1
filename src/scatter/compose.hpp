/// \file
/// Checks the arguments of an operator, and runs it as a sequence of an Engine's steps.
#pragma once

#include "scatter/engine.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

namespace kograd::impl::scatter {

/// Checks the arguments and runs the operator's steps, from `begin` to `end`; the gradient of a
/// take runs none if it is skipped. Returns whether a step may have reported a bad index or count.
bool compose(Engine& engine, const ScatterArguments& arguments, Summation summation);

/// The same with a plan in place of the index. No step then reports an error.
void compose(Engine& engine, ScatterArguments arguments, Summation summation,
             const PlanHandle& plan);

/// The shape of the selection. Calls only `count_true`.
Shape indexed_shape_on(Engine& engine, const IndexedShapeArguments& arguments);

}  // namespace kograd::impl::scatter
