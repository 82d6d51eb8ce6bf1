/// \file
/// Facts about shapes, and the checks that every tensor argument passes.
#pragma once

#include "core/error.hpp"

#include <kograd/impl/base/tensor.hpp>

#include <cstdint>

namespace kograd::impl {

bool operator==(const Shape& a, const Shape& b);
inline bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

std::int64_t element_count(const Shape& shape);

/// Refuses a rank above `rank_limit`, and elements at a null or misaligned address.
void check_tensor(const char* op, const char* name, const Tensor& tensor,
                  int rank_limit = max_rank);

/// The most elements that a call may have to visit. Only strides of 0 reach it, and below it a
/// workspace of some dozens of bytes for each still has a size.
inline constexpr std::int64_t max_visited_elements = std::int64_t{1} << 56;

/// Refuses a tensor with more elements than that.
inline void check_visited_elements(const char* op, const char* name, const Shape& shape) {
  if (element_count(shape) > max_visited_elements) {
    refuse(op, name + (" of shape " + to_string(shape)) + " has more than 2^56 elements");
  }
}

}  // namespace kograd::impl
