/// \file
/// From the axes that a user lists to the shapes of a reduction.
#pragma once

#include <kograd/axes.hpp>

#include <bitset>
#include <cstdint>

namespace kograd::impl {

using AxisSet = std::bitset<max_axes>;

/// Counts a negative axis from the end, and throws if it is out of range. A tensor of rank 0
/// accepts 0 and -1, and gives 0.
int wrap_axis(const char* op, std::int64_t axis, const Shape& shape);

/// Refuses an empty list, and axes that are out of range or repeated.
AxisSet resolve_axes(const char* op, const Axes& axes, const Shape& shape);

/// `shape` without `axes`, or with 1 in their place.
Shape reduce_shape(const Shape& shape, AxisSet axes, bool keepdim);

}  // namespace kograd::impl
