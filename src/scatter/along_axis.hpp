/// \file
/// The shapes of put_along_axis and take_along_axis.
#pragma once

#include "scatter/index_map.hpp"

#include <cstdint>

namespace kograd::impl::scatter {

/// Throws if the axis or the index does not suit `x`, which is the shape of the argument `x_name`.
/// With `broadcast`, an extent of 1 in either of them stretches on the other axes.
IndexMap map_along_axis(const char* op, const char* x_name, const Shape& x, const Tensor& index,
                        std::int64_t axis, bool broadcast);

/// Broadcasts a value, or its gradient, to the shape of the selection, or throws. With
/// `allows_excess` an extent may be greater, and only its leading part is used.
Tensor fit_value_along_axis(const char* op, const char* name, const Tensor& value,
                            const Shape& selected, bool allows_excess);

}  // namespace kograd::impl::scatter
