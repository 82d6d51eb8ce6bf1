/// \file
/// Turns a key into an IndexMap. This decides how the number of true elements of each mask is
/// found, and whether the mask is turned into a list of coordinates.
#pragma once

#include "scatter/index_map.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>

#include <initializer_list>

namespace kograd::impl::scatter {

/// The argument that lies at the points, from whose shape a mask takes its count.
struct PointsArgument {
  Shape shape;
  bool stretches;  ///< It may be broadcast, as a value is, so an extent of 1 tells no count.
};

/// `targets` are the tensors that the key is applied to. They have one shape, and all but the first
/// may be null. This waits for `engine` to count the masks only if the shapes do not give their
/// counts.
IndexMap map_by_key(Engine& engine, const char* op, const char* x_name, const KeyItems& key,
                    std::initializer_list<const Tensor*> targets, const PointsArgument& points);

/// The shape of the selection, for which `engine` counts every mask.
Shape shape_by_key(Engine& engine, const char* op, const Shape& x, const KeyItems& key);

}  // namespace kograd::impl::scatter
