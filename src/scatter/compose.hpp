/// \file
/// Whole operators on an Engine.
#pragma once

#include "scatter/engine.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

namespace kograd::impl {

/// Checks the arguments and runs the operator's steps, from `begin` to `end`; the gradient of a
/// take runs none if it is skipped. Returns whether a step may have reported a bad index or count.
bool compose(Engine& engine, const ScatterArguments& arguments, Summation summation);

/// The shape of the selection. Calls only `count_true`.
Shape indexed_shape_on(Engine& engine, const IndexedShapeArguments& arguments);

}  // namespace kograd::impl
