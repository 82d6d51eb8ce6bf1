#include "core/broadcast.hpp"

#include "core/error.hpp"

#include <algorithm>

namespace kograd::impl {
namespace {

/// The extent of the `back`-th axis from the end, counted from 1; absent axes have extent 1.
std::int64_t extent_from_back(const Shape& shape, const int back) {
  return back <= shape.rank ? shape.extents[shape.rank - back] : 1;
}

}  // namespace

Shape broadcast_shapes(const char* op, const Shape& a, const Shape& b) {
  Shape shape{std::max(a.rank, b.rank)};
  for (int back = 1; back <= shape.rank; ++back) {
    const std::int64_t of_a = extent_from_back(a, back);
    const std::int64_t of_b = extent_from_back(b, back);
    if (of_a != of_b && of_a != 1 && of_b != 1) {
      refuse(op, "the shapes " + to_string(a) + " and " + to_string(b) + " do not broadcast");
    }
    shape.extents[shape.rank - back] = of_a == 1 ? of_b : of_a;
  }
  return shape;
}

Tensor broadcast_to(const char* op, const char* name, const Tensor& tensor, const Shape& shape) {
  Tensor stretched{tensor.data, tensor.type, shape};
  for (int back = 1; back <= tensor.shape.rank; ++back) {
    const std::int64_t extent = extent_from_back(tensor.shape, back);
    if (extent == 1) {
      continue;
    }
    if (extent != extent_from_back(shape, back)) {
      refuse(op, name + (" has shape " + to_string(tensor.shape)) +
                     ", which does not broadcast to " + to_string(shape));
    }
    stretched.strides[shape.rank - back] = tensor.strides[tensor.shape.rank - back];
  }
  return stretched;
}

}  // namespace kograd::impl
