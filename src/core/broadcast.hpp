/// \file
/// NumPy's broadcasting: shapes align on the right, and an extent of 1 stretches.
#pragma once

#include <kograd/impl/base/tensor.hpp>

namespace kograd::impl {

/// Returns the shape to which both broadcast, or throws an error that names both.
Shape broadcast_shapes(const char* op, const Shape& a, const Shape& b);

/// `tensor` seen with `shape`: stretched axes get stride 0, and surplus leading axes of extent 1
/// are dropped. Refuses a tensor that does not stretch to `shape`.
Tensor broadcast_to(const char* op, const char* name, const Tensor& tensor, const Shape& shape);

}  // namespace kograd::impl
