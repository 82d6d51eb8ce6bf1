/// \file
/// The two 16-bit floating types. They only store: convert to `float` to compute.
#pragma once

#include <kograd/impl/base/bit_cast.hpp>

#include <cstdint>

namespace kograd {

/// IEEE 754 binary16. Conversion from `float` rounds to nearest-even and keeps subnormals.
class float16 {
 public:
  float16() = default;
  KOGRAD_FUNCTION explicit float16(const float value) : bits_(narrow(value)) {}

  KOGRAD_FUNCTION static float16 from_bits(const std::uint16_t bits) {
    return impl::bit_cast<float16>(bits);
  }
  KOGRAD_FUNCTION std::uint16_t bits() const { return bits_; }

  /// Exact.
  KOGRAD_FUNCTION operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    std::uint32_t wide = (magnitude << 13) + exponent_gap;
    if (magnitude >= 0x7c00U) {
      wide += exponent_gap;
    } else if (magnitude < 0x0400U) {
      wide = impl::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return impl::bit_cast<float>(sign | wide);
  }

 private:
  /// The difference of the two exponent biases, in the exponent field of a float.
  static constexpr std::uint32_t exponent_gap = (127U - 15U) << 23;

  KOGRAD_FUNCTION static std::uint16_t narrow(const float value) {
    const auto wide = impl::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = wide & 0x7fffffffU;
    std::uint32_t result = 0;
    if (magnitude > 0x7f800000U) {
      result = 0x7e00U;
    } else if (magnitude >= 0x47800000U) {  // 2^16
      result = 0x7c00U;
    } else if (magnitude >= 0x38800000U) {  // 2^-14
      result = round_shift(magnitude - exponent_gap, 13);
    } else if (magnitude >= 0x33000000U) {  // 2^-25
      result = round_shift((magnitude & 0x7fffffU) | 0x800000U, 126U - (magnitude >> 23));
    }
    return static_cast<std::uint16_t>(((wide >> 16) & 0x8000U) | result);
  }

  /// `bits / 2^shift`, rounded to nearest-even.
  KOGRAD_FUNCTION static std::uint32_t round_shift(const std::uint32_t bits,
                                                   const std::uint32_t shift) {
    return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1U)) >> shift;
  }

  std::uint16_t bits_;
};

/// The upper half of a `float`. Conversion from `float` rounds to nearest-even.
class bfloat16 {
 public:
  bfloat16() = default;
  KOGRAD_FUNCTION explicit bfloat16(const float value) : bits_(narrow(value)) {}

  KOGRAD_FUNCTION static bfloat16 from_bits(const std::uint16_t bits) {
    return impl::bit_cast<bfloat16>(bits);
  }
  KOGRAD_FUNCTION std::uint16_t bits() const { return bits_; }

  /// Exact.
  KOGRAD_FUNCTION operator float() const {
    return impl::bit_cast<float>(static_cast<std::uint32_t>(bits_) << 16);
  }

 private:
  KOGRAD_FUNCTION static std::uint16_t narrow(const float value) {
    const auto wide = impl::bit_cast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t rounded = is_nan ? wide | 0x400000U : wide + 0x7fffU + ((wide >> 16) & 1U);
    return static_cast<std::uint16_t>(rounded >> 16);
  }

  std::uint16_t bits_;
};

}  // namespace kograd
