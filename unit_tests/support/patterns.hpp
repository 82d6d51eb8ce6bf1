/// \file
/// Seeded data, friendly and hostile.
#pragma once

#include "support/random.hpp"
#include "support/reference/array.hpp"

#include <vector>

namespace kograd::test {

/// What each row looks like. For integers, the limits stand in for the infinities, and numbers
/// next to zero for signed zeros and subnormals.
enum class Pattern {
  normal,
  uniform,
  all_equal,
  sorted,
  reversed,
  organ_pipe,  ///< Rises, then falls.
  periodic,
  two_valued,
  few_valued,
  narrow,      ///< Only the lowest bits differ.
  outliers,    ///< Narrow, but for a few elements anywhere.
  two_modes,   ///< Two halves far apart, so the middles are too.
  wide_range,  ///< Random bits.
  extremes,    ///< The limits of the type and their neighbours.
  infinities,
  signed_zeros,
  subnormals,
};

/// How many elements of a floating row are NaNs, of either sign and any payload.
enum class Nans { none, one, few, half, most, all, by_row };

const char* name(Pattern pattern);
const char* name(Nans nans);

std::vector<Pattern> all_patterns();

/// The ordered element types in this build; and all of them, with the complex types and bool.
std::vector<DType> compiled_types();
std::vector<DType> all_compiled_types();
bool is_compiled(DType type);

/// An array whose rows along `axes` each follow the pattern, with parameters of their own.
/// \pre The type is ordered.
Array make_data(DType type, const Extents& shape, const AxisList& axes, Pattern pattern, Nans nans,
                Random& random);

}  // namespace kograd::test
