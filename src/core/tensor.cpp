#include "core/tensor.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

namespace kograd::impl {
namespace {

constexpr const char* constructor = "kograd::TensorRef";

/// More than any address space, and small enough that sums of a few spans cannot overflow.
constexpr std::int64_t max_span_bytes = std::int64_t{1} << 60;

/// The stride of an axis of extent 1 is never taken, and may be anything. Kernels still multiply it
/// by the sizes of their tiles, so one beyond this is replaced.
constexpr std::int64_t max_idle_stride = std::int64_t{1} << 40;

Shape make_shape(const int rank, const std::int64_t* extents) {
  if (rank < 0 || rank > max_axes) {
    refuse(constructor,
           "the rank is " + std::to_string(rank) + ", not 0 to " + std::to_string(max_rank));
  }
  Shape shape{rank};
  std::copy_n(extents, rank, shape.extents);
  // Zeros are passed over, so that the product of any subset of the extents fits too.
  std::int64_t count = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0) {
      refuse(constructor, "the shape " + to_string(shape) + " has a negative extent");
    }
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extents[axis], 1), &count)) {
      refuse(constructor, "the element count of shape " + to_string(shape) + " overflows 64 bits");
    }
  }
  return shape;
}

void check_span(const Tensor& tensor) {
  std::int64_t room = max_span_bytes / size_of(tensor.type);
  for (int axis = 0; axis < tensor.shape.rank; ++axis) {
    const std::int64_t steps = std::max<std::int64_t>(tensor.shape.extents[axis] - 1, 0);
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(steps, tensor.strides[axis], &reach) || reach > room ||
        reach < -room) {
      refuse(constructor, "a tensor of shape " + to_string(tensor.shape) + " with stride " +
                              std::to_string(tensor.strides[axis]) + " on axis " +
                              std::to_string(axis) + " spans more than 2^60 bytes");
    }
    room -= std::abs(reach);
  }
}

}  // namespace

Tensor make_tensor(const void* data, const DType type, const int rank,
                   const std::int64_t* extents) {
  Tensor tensor{const_cast<void*>(data), type, make_shape(rank, extents)};
  std::int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    tensor.strides[axis] = stride;
    stride *= std::max<std::int64_t>(extents[axis], 1);
  }
  check_span(tensor);
  return tensor;
}

Tensor make_tensor(const void* data, const DType type, const int rank, const std::int64_t* extents,
                   const int stride_count, const std::int64_t* strides) {
  Tensor tensor{const_cast<void*>(data), type, make_shape(rank, extents)};
  if (stride_count != rank) {
    refuse(constructor, "the shape " + to_string(tensor.shape) + " needs " + std::to_string(rank) +
                            " strides, but " + std::to_string(stride_count) + " are given");
  }
  for (int axis = 0; axis < rank; ++axis) {
    const bool is_huge = strides[axis] > max_idle_stride || strides[axis] < -max_idle_stride;
    tensor.strides[axis] = extents[axis] <= 1 && is_huge ? 0 : strides[axis];
  }
  check_span(tensor);
  return tensor;
}

bool operator==(const Shape& a, const Shape& b) {
  return std::equal(a.extents, a.extents + a.rank, b.extents, b.extents + b.rank);
}

std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank; ++axis) {
    count *= shape.extents[axis];
  }
  return count;
}

void check_tensor(const char* op, const char* name, const Tensor& tensor, const int rank_limit) {
  const auto refuse_tensor = [&](const std::string& cause) {
    refuse(op, name + (" of shape " + to_string(tensor.shape)) + cause);
  };
  if (tensor.shape.rank > rank_limit) {
    refuse_tensor(" has more than " + std::to_string(rank_limit) + " axes");
  }
  if (element_count(tensor.shape) == 0) {
    return;
  }
  if (tensor.data == nullptr) {
    refuse_tensor(" has a null pointer; a View must be allocated");
  }
  const int size = size_of(component_of(tensor.type));
  if (reinterpret_cast<std::uintptr_t>(tensor.data) % size != 0) {
    refuse_tensor((is_complex(tensor.type) ? " is not aligned to its components of "
                                           : " is not aligned to its elements of ") +
                  std::to_string(size) + " bytes");
  }
}

}  // namespace kograd::impl
