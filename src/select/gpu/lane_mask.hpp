/// \file
/// Sets of the keys that one lane holds in registers.
#pragma once

#include "primitives/scalar.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

/// One bit for each of a lane's keys.
template <int Size>
using LaneMask = std::conditional_t<(Size <= 32), std::uint32_t, std::uint64_t>;

/// The keys below `count`.
template <int Size>
KOGRAD_FUNCTION LaneMask<Size> first_keys(const int count) {
  return count < Size ? (LaneMask<Size>{1} << count) - 1 : ~LaneMask<Size>{0};
}

/// The keys i for which `test(i)` holds.
template <int Size, class Test>
KOGRAD_FUNCTION LaneMask<Size> mark_if(const Test& test) {
  static_assert(Size <= 64);
  // Several sums, so that an addition need not wait for the one before it.
  std::uint32_t parts[4] = {};
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    count_if(test(i), parts[i / 32 * 2 + i % 2], 1U << (i % 32));
  }
  return static_cast<LaneMask<Size>>((std::uint64_t{parts[2] | parts[3]} << 32) | parts[0] |
                                     parts[1]);
}

}  // namespace kograd::impl
