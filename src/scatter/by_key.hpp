/// \file
/// From a key to a Selection: how its masks get their count, and whether they are listed.
#pragma once

#include "scatter/selection.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <initializer_list>

namespace kograd::impl {

/// The argument that lies at the points, from whose shape a mask takes its count.
struct PointsArgument {
  Shape shape;
  bool stretches;  ///< It is a value or its gradient, so an extent of 1 says nothing.
};

/// `targets` are the tensors that the key is applied to, of one shape, or null; the first is there.
/// Waits for `engine` to count the masks only where shapes do not settle their counts.
Selection select_by_key(Engine& engine, const char* op, const char* x_name, const KeyItems& key,
                        std::initializer_list<const Tensor*> targets, const PointsArgument& points);

/// The shape of the selection, for which `engine` counts every mask.
Shape shape_by_key(Engine& engine, const char* op, const Shape& x, const KeyItems& key);

}  // namespace kograd::impl
