#include "core/axes.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <string>

namespace kograd::impl {

int wrap_axis(const char* op, const std::int64_t axis, const Shape& shape) {
  const int rank = std::max(shape.rank, 1);
  if (axis < -rank || axis >= rank) {
    refuse(op, "axis " + std::to_string(axis) + " is out of range for x of shape " +
                   to_string(shape) + "; its axes are " + std::to_string(-rank) + " to " +
                   std::to_string(rank - 1));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet resolve_axes(const char* op, const Axes& axes, const Shape& shape) {
  if (axes.is_all()) {
    return (1U << shape.rank) - 1;
  }
  if (axes.size() == 0) {
    refuse(op, "axes is an empty list; write all_axes to reduce every axis");
  }
  AxisSet set;
  for (const std::int64_t listed : axes) {
    const int axis = wrap_axis(op, listed, shape);
    if (set[axis]) {
      refuse(op,
             "axis " + std::to_string(axis) + " of x " + to_string(shape) + " is repeated in axes");
    }
    set.set(axis);
  }
  return set;
}

Shape reduce_shape(const Shape& shape, const AxisSet axes, const bool keepdim) {
  Shape reduced;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!axes[axis] || keepdim) {
      reduced.extents[reduced.rank++] = axes[axis] ? 1 : shape.extents[axis];
    }
  }
  return reduced;
}

}  // namespace kograd::impl
