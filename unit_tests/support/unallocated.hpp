/// \file
/// Tensors of any size for planning, which never touches their data.
#pragma once

#include "support/reference/array.hpp"

#include <kograd/impl/base/tensor.hpp>

#include <cstdint>

namespace kograd::test {

/// Gives each tensor a range of addresses of its own.
class Unallocated {
 public:
  /// Packed; row-major unless `is_column_major`.
  impl::Tensor operator()(const DType type, const Extents& shape,
                          const bool is_column_major = false) {
    address_ += std::uintptr_t{1} << 52;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const data = reinterpret_cast<const void*>(address_);
    impl::Tensor tensor =
        impl::make_tensor(data, type, static_cast<int>(shape.size()), shape.data());
    for (int axis = 0; axis < tensor.shape.rank && is_column_major; ++axis) {
      tensor.strides[axis] = axis == 0 ? 1 : tensor.strides[axis - 1] * shape[axis - 1];
    }
    return tensor;
  }

 private:
  std::uintptr_t address_ = 0;
};

}  // namespace kograd::test
