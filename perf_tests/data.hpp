/// \file
/// The data of a workload as a function of the element's number, so that a device can make it.
#pragma once

#include "workloads.hpp"

#include <kograd/impl/tensor.hpp>

#include <cmath>
#include <cstdint>

namespace kograd::perf {

struct Generator {
  impl::Tensor tensor;  ///< Packed, of f16, f32, f64 or i8.
  Data data;
  float nan_share;
  unsigned reduced_axes;  ///< One bit for each.

  /// Stores the element at offset `element`.
  KOGRAD_FUNCTION void operator()(const std::int64_t element) const {
    const std::uint64_t bits = hash(element);
    const std::uint64_t more_bits = hash(bits);
    float value = 1;
    if (data == Data::sorted) {
      value = 8 * share_of_row_before(element) - 4;
    } else if (data != Data::all_equal) {
      const float normal = sqrtf(-2 * logf(unit(bits))) * cosf(6.2831853F * unit(bits >> 32));
      value = data == Data::few_valued ? rintf(3 * normal) : normal;
    }
    store(element, unit(more_bits) <= nan_share ? NAN : value, unit(more_bits >> 32));
  }

 private:
  /// The output function of SplitMix64.
  KOGRAD_FUNCTION static std::uint64_t hash(const std::uint64_t number) {
    std::uint64_t z = (number + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
  }

  /// In (0, 1], from the low 32 bits.
  KOGRAD_FUNCTION static float unit(const std::uint64_t bits) {
    return (static_cast<float>(static_cast<std::uint32_t>(bits)) + 1) * 0x1p-32F;
  }

  KOGRAD_FUNCTION float share_of_row_before(const std::int64_t element) const {
    std::int64_t position = 0;
    std::int64_t length = 1;
    for (int axis = 0; axis < tensor.shape.rank; ++axis) {
      if (((reduced_axes >> axis) & 1U) != 0) {
        const std::int64_t extent = tensor.shape.extents[axis];
        position = position * extent + element / tensor.strides[axis] % extent;
        length *= extent;
      }
    }
    return static_cast<float>(position) / static_cast<float>(length);
  }

  /// `noise` fills the digits that a double has beyond a float.
  KOGRAD_FUNCTION void store(const std::int64_t element, const float value,
                             const float noise) const {
    if (tensor.type == impl::DType::f32) {
      static_cast<float*>(tensor.data)[element] = value;
    } else if (tensor.type == impl::DType::f64) {
      static_cast<double*>(tensor.data)[element] =
          data == Data::normal ? value * (1 + 0x1p-23 * noise) : value;
    } else if (tensor.type == impl::DType::f16) {
      static_cast<float16*>(tensor.data)[element] = float16(value);
    } else {
      const float scaled = fminf(fmaxf(rintf(30 * value), -128), 127);
      static_cast<std::int8_t*>(tensor.data)[element] = static_cast<std::int8_t>(scaled);
    }
  }
};

}  // namespace kograd::perf
