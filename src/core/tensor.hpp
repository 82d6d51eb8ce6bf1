/// \file
/// Facts about shapes, and the checks that every tensor argument passes.
#pragma once

#include <kograd/impl/tensor.hpp>

#include <cstdint>

namespace kograd::impl {

bool operator==(const Shape& a, const Shape& b);
inline bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

std::int64_t element_count(const Shape& shape);

/// Refuses a rank above `rank_limit`, and elements at a null or misaligned address.
void check_tensor(const char* op, const char* name, const Tensor& tensor,
                  int rank_limit = max_rank);

}  // namespace kograd::impl
