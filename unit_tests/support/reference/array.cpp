#include "support/reference/array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace kograd::test {

std::int64_t count_elements(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

Array filled_array(const DType type, const Extents& shape, const Word word) {
  return {type, shape, std::vector<Word>(count_elements(shape) * words_per_element(type), word)};
}

Array make_array(const DType type, const Extents& shape, const std::vector<double>& values) {
  Array array{type, shape, {}};
  for (const double value : values) {
    array.words.push_back(from_double(component_of(type), value));
  }
  return array;
}

std::vector<double> values_of(const Array& array) {
  std::vector<double> values;
  values.reserve(array.words.size());
  for (const Word word : array.words) {
    values.push_back(to_double(component_of(array.type), word));
  }
  return values;
}

Extents list_offsets(const Extents& shape, const Extents& strides) {
  Extents offsets(count_elements(shape));
  std::size_t block = 1;
  for (std::size_t axis = shape.size(); axis-- > 0 && !offsets.empty();) {
    const std::size_t end = block * shape[axis];
    for (std::size_t element = block; element < end; ++element) {
      offsets[element] = offsets[element - block] + strides[axis];
    }
    block = end;
  }
  return offsets;
}

std::string describe(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents) {
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  }
  return "(" + text + ")";
}

Rows::Rows(const Extents& shape, const AxisList& axes, const bool keepdim) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  Extents kept = shape;
  Extents reduced = shape;
  Extents strides;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const auto names_it = [&](const std::int64_t i) { return i == axis || i == axis - rank; };
    const bool is_reduced = !axes || std::any_of(axes->begin(), axes->end(), names_it);
    (is_reduced ? kept : reduced)[axis] = 1;
    if (keepdim || !is_reduced) {
      result_shape.push_back(kept[axis]);
    }
    strides.push_back(count_elements(Extents(shape.begin() + axis + 1, shape.end())));
  }
  starts = list_offsets(kept, strides);
  offsets = list_offsets(reduced, strides);
}

}  // namespace kograd::test
