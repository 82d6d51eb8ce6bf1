/// \file
/// TensorRef: any strided array as an argument.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace kograd {

/// A pointer into `MemorySpace` that it does not own, with extents and strides. Strides count
/// elements and may be negative or zero; `data` is the element whose coordinates are all 0.
///
/// The constructors throw std::invalid_argument for too many axes (see `max_rank`), a negative
/// extent, unequal numbers of extents and strides, or a size that overflows 64 bits.
template <class T, class MemorySpace>
class TensorRef {
 public:
  using value_type = T;
  using memory_space = MemorySpace;
  using List = std::initializer_list<std::int64_t>;

  /// Packed and row-major. Without extents: a tensor of rank 0.
  explicit TensorRef(T* data, const List extents = {})
      : TensorRef(data, static_cast<int>(extents.size()), extents.begin()) {}

  TensorRef(T* data, const List extents, const List strides)
      : tensor_(impl::make_tensor(data, type, static_cast<int>(extents.size()), extents.begin(),
                                  static_cast<int>(strides.size()), strides.begin())) {}

  /// Packed and row-major, for a rank known only at run time.
  TensorRef(T* data, const int rank, const std::int64_t* extents)
      : tensor_(impl::make_tensor(data, type, rank, extents)) {}

  TensorRef(T* data, const int rank, const std::int64_t* extents, const std::int64_t* strides)
      : tensor_(impl::make_tensor(data, type, rank, extents, rank, strides)) {}

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  TensorRef(const TensorRef<U, MemorySpace>& other) : tensor_(other.tensor_) {}

  T* data() const { return static_cast<T*>(tensor_.data); }
  int rank() const { return tensor_.shape.rank; }

  /// \pre 0 <= axis < rank()
  std::int64_t extent(const int axis) const { return tensor_.shape.extents[axis]; }
  /// \pre 0 <= axis < rank()
  std::int64_t stride(const int axis) const { return tensor_.strides[axis]; }

 private:
  template <class, class>
  friend class TensorRef;

  static constexpr impl::DType type = impl::dtype_of<T>();

  impl::Tensor tensor_;
};

}  // namespace kograd
