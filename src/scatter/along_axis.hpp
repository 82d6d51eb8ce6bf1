/// \file
/// The shapes of put_along_axis and take_along_axis.
#pragma once

#include "scatter/selection.hpp"

#include <cstdint>

namespace kograd::impl {

/// Which extents of 1 stretch, off the axis.
enum class Stretch : std::uint8_t { neither, index, index_or_x };

/// Refuses an axis or an index that does not suit `x`, a shape that the argument `x_name` has.
Selection select_along_axis(const char* op, const char* x_name, const Shape& x, const Tensor& index,
                            std::int64_t axis, Stretch stretch);

/// A value, or its gradient, with the shape of the selection; or a refusal. With `allows_excess`
/// an extent may be greater, and only its leading part is used.
Tensor fit_value_along_axis(const char* op, const char* name, const Tensor& value,
                            const Shape& selected, bool allows_excess);

}  // namespace kograd::impl
