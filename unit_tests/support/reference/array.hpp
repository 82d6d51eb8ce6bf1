/// \file
/// Arrays as logical contents, without a layout, and their rows.
#pragma once

#include "support/reference/element.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kograd::test {

using Extents = std::vector<std::int64_t>;

/// The listed axes, or nothing for `all_axes`.
using AxisList = std::optional<Extents>;

struct Array {
  DType type = DType::f32;
  Extents shape;
  std::vector<Word> words;  ///< In row-major order; a real part, then its imaginary part.
};

std::int64_t count_elements(const Extents& shape);

/// Every word is `word`.
Array filled_array(DType type, const Extents& shape, Word word = 0);

/// The words are `values`, rounded to the type: two for each complex element.
Array make_array(DType type, const Extents& shape, const std::vector<double>& values);

std::vector<double> values_of(const Array& array);

/// The sum of coordinate times stride for each element, in row-major order.
Extents list_offsets(const Extents& shape, const Extents& strides);

/// "(4, 6)"
std::string describe(const Extents& extents);

/// Position `j` of row `i` is element `starts[i] + offsets[j]` of the array.
struct Rows {
  /// \pre The axes are valid.
  Rows(const Extents& shape, const AxisList& axes, bool keepdim = false);

  Extents result_shape;
  Extents starts;
  Extents offsets;
};

}  // namespace kograd::test
