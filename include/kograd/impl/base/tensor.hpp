/// \file
/// A tensor with its type, rank and layout erased: what the compiled library receives.
#pragma once

#include <kograd/impl/base/dtype.hpp>

#include <cstdint>

namespace kograd {

/// The greatest rank of a tensor of data. An `index` of the median has one axis more.
inline constexpr int max_rank = 9;

namespace impl {

inline constexpr int max_axes = max_rank + 1;

struct Shape {
  int rank = 0;
  std::int64_t extents[max_axes] = {};
};

struct Tensor {
  void* data = nullptr;
  DType type = DType::unsupported;
  Shape shape;
  std::int64_t strides[max_axes] = {};  ///< In elements; negative and zero too.
};

/// Where a gradient goes.
struct Gradient {
  enum class Store : std::uint8_t { skip, overwrite, add };

  Store store = Store::skip;
  Tensor tensor;
};

/// A packed row-major tensor.
/// \throws std::invalid_argument for too many axes, a negative extent or a count past 2^63.
Tensor make_tensor(const void* data, DType type, int rank, const std::int64_t* extents);

/// The same with given strides, of which there must be `rank`.
Tensor make_tensor(const void* data, DType type, int rank, const std::int64_t* extents,
                   int stride_count, const std::int64_t* strides);

}  // namespace impl
}  // namespace kograd
