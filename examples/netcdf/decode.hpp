/// \file
/// From stored numbers to physical values, by the CF conventions.
#pragma once

#include "field.hpp"
#include "variable.hpp"

namespace netcdf_median {

/// The values of a numeric variable: NaN where a fill value, a missing value or the valid range
/// says so, and then unpacked. They are floats if those lose nothing, else doubles.
/// \throws std::runtime_error for a malformed attribute, or a variable larger than the memory.
Values read_values(const Variable& variable);

}  // namespace netcdf_median
