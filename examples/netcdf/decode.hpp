/// \file
/// From stored numbers to physical values, by the CF conventions.
#pragma once

#include "field.hpp"
#include "variable.hpp"

namespace netcdf_median {

/// Gives `field` a slab of a numeric variable, and says what a fill value, a missing value or the
/// valid range makes missing. Floats and doubles that are not packed stay as they are stored, with
/// a fill value or else a mask. Other numbers are converted, to floats if those lose nothing and
/// else to doubles, and the missing ones become NaN on the way.
/// \throws std::runtime_error for a malformed attribute, or a slab larger than the memory.
void read_values(const Variable& variable, const Slab& slab, Field& field);

/// All the values of `variable` in the same way, with no name, units or dimensions.
Field read_whole(const Variable& variable);

}  // namespace netcdf_median
