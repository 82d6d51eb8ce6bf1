/// \file
/// Which elements of x an index tensor or a subscript addresses. All arguments must be valid.
#pragma once

#include "support/reference/array.hpp"

#include <kograd/slice.hpp>

#include <variant>
#include <vector>

namespace kograd::test {

/// An Array is a mask if its type is DType::boolean, and otherwise an index tensor.
using SubscriptItem = std::variant<Slice, std::int64_t, bool, Array, NewAxis, Ellipsis>;
using Subscript = std::vector<SubscriptItem>;

struct Targets {
  Extents shape;     ///< Of the iteration or the selection.
  Extents elements;  ///< For each of its points in order, a row-major position in x.
};

Targets targets_along_axis(const Extents& x_shape, const Array& index, std::int64_t axis,
                           bool broadcast);

Targets targets_of_subscript(const Extents& x_shape, const Subscript& key);

/// The axis of x at which each item starts, and then the first that no item uses.
std::vector<std::size_t> first_axes(std::size_t rank, const Subscript& key);

/// For each point of `shape`, the row-major position that it reads in an array of shape `own`,
/// which is aligned on the right, stretches its extents of 1, and may be larger.
Extents positions_read(const Extents& own, const Extents& shape);

}  // namespace kograd::test
