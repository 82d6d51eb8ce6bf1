/// \file
/// Kahan's summation for the cells of a tile, with the correction in the byte that marks a cell as
/// hit. Cells of `double` would halve a tile, and cost a partition a second pass.
#pragma once

#include "scatter/rules/reductions.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

struct CompensatedSum : Sum<float> {
  /// The upper 7 bits of `flag` hold what `total` lacks, in 64ths of its ulp, and the lowest is
  /// set. So 64 steps err by no more than one plain step.
  KOGRAD_FUNCTION static void add(float& total, std::uint8_t& flag, const float term) {
    const float origin = origin_of(total);
    const int units = static_cast<std::int8_t>(flag) >> 1;
    const float addend = term + (bit_cast<float>(bit_cast<std::int32_t>(origin) + units) - origin);
    const float sum = total + addend;
    const float error = addend - (sum - total);
    flag = static_cast<std::uint8_t>(bit_cast<std::uint32_t>(origin_of(sum) + error) << 1 | 1);
    total = sum;
  }

 private:
  /// A finite number whose ulp is a 64th of that of `total`, and whose low bits are 0. Adding an
  /// error to it rounds the error to those bits.
  KOGRAD_FUNCTION static float origin_of(const float total) {
    const std::uint32_t exponent = min(bit_cast<std::uint32_t>(total) & 0x7f800000U, 0x7f000000U);
    return bit_cast<float>(exponent) * 0x1.8p-6F;
  }
};

}  // namespace kograd::impl::scatter::gpu
