/// \file
/// Conversions between `float16` and `float` for inner loops. On CUDA each is one instruction.
/// Elsewhere they have no branches, so that compilers vectorise them. They agree with the
/// conversions of the class except in the payload of a NaN.
#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/half.hpp>

#include <cstdint>

namespace kograd::impl {

/// `condition ? yes : no`, in a form that compilers do not turn into a branch.
KOGRAD_FUNCTION std::int32_t choose_bits(const bool condition, const std::int32_t yes,
                                         const std::int32_t no) {
  return no ^ ((yes ^ no) & -static_cast<std::int32_t>(condition));
}

KOGRAD_FUNCTION float widen_half(const float16 half) {
#ifdef KOGRAD_CUDA_INTRINSICS
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(half.bits()));
  return wide;
#else
  constexpr std::int32_t exponent_gap = (127 - 15) << 23;
  const std::int32_t magnitude = half.bits() & 0x7fff;
  const std::int32_t normal =
      (magnitude << 13) + choose_bits(magnitude >= 0x7c00, 2 * exponent_gap, exponent_gap);
  const auto subnormal = bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return bit_cast<float>(((half.bits() & 0x8000U) << 16) |
                         choose_bits(magnitude < 0x400, subnormal, normal));
#endif
}

KOGRAD_FUNCTION float16 narrow_to_half(const float wide) {
#ifdef KOGRAD_CUDA_INTRINSICS
  std::uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
  return float16::from_bits(bits);
#else
  const auto bits = bit_cast<std::uint32_t>(wide);
  const auto magnitude = static_cast<std::int32_t>(bits & 0x7fffffffU);
  const std::int32_t normal =
      (magnitude - ((127 - 15) << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  // The last bit of a float near 0.5 is worth 2^-24, so adding 0.5 does the rounding.
  const std::int32_t subnormal = bit_cast<std::int32_t>(bit_cast<float>(magnitude) + 0.5F) & 0x7ff;
  const std::int32_t finite = choose_bits(magnitude < 0x38800000, subnormal, normal);
  const std::int32_t beyond = choose_bits(magnitude > 0x7f800000, 0x7e00, 0x7c00);
  return float16::from_bits(static_cast<std::uint16_t>(
      ((bits >> 16) & 0x8000U) | choose_bits(magnitude < 0x47800000, finite, beyond)));
#endif
}

}  // namespace kograd::impl
