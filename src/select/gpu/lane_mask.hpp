/// \file
/// Bit masks over the keys that one lane holds in registers.
#pragma once

#include "primitives/scalar.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::select::gpu {

/// One bit for each of a lane's keys.
template <int Size>
using LaneMask = std::conditional_t<(Size <= 32), std::uint32_t, std::uint64_t>;

/// The mask of the first `count` keys.
template <int Size>
KOGRAD_FUNCTION LaneMask<Size> first_keys(const int count) {
  return count < Size ? (LaneMask<Size>{1} << count) - 1 : ~LaneMask<Size>{0};
}

/// The mask of the keys i for which `test(i)` holds.
template <int Size, class Test>
KOGRAD_FUNCTION LaneMask<Size> mark_if(const Test& test) {
  static_assert(Size <= 64);
  // With several partial sums, an addition need not wait for the one before it.
  std::uint32_t parts[4] = {};
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    count_if(test(i), parts[i / 32 * 2 + i % 2], 1U << (i % 32));
  }
  return static_cast<LaneMask<Size>>((std::uint64_t{parts[2] | parts[3]} << 32) | parts[0] |
                                     parts[1]);
}

/// The mask of the keys that lie in `range`, ends included.
template <class Key, int Size>
KOGRAD_FUNCTION LaneMask<Size> mark_range(const Key (&keys)[Size], const Pair<Key> range) {
  const Unsigned<Key> width = distance(range.lower, range.upper);
  return mark_if<Size>([&](const int i) { return distance(range.lower, keys[i]) <= width; });
}

/// The least wrapped distance from `start` up to one of the keys.
template <class Key, int Size>
KOGRAD_FUNCTION Unsigned<Key> least_distance(const Key start, const Key (&keys)[Size]) {
  Unsigned<Key> least = ~Unsigned<Key>{0};
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    least = min(least, distance(start, keys[i]));
  }
  return least;
}

/// Calls `store(place, i)` for each key i in `marks`. The places count up from `first`.
template <int Size, class Output, class Store>
KOGRAD_FUNCTION void for_each_marked(const std::uint32_t marks, Output first, const Store& store) {
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    if ((marks & (1U << i)) != 0) {
      store(first++, i);
    }
  }
}

/// Stores the marked keys in shared memory, from `next` on, in any order.
template <class Key, int Size>
KOGRAD_FUNCTION void store_marked(const Key (&keys)[Size], const LaneMask<Size> marks, Key* next) {
  // Filling from both ends lets the two chains of additions overlap.
  Key* end = next + popcount(marks);
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    if ((marks & (LaneMask<Size>{1} << i)) != 0) {
      *(i % 2 == 0 ? next++ : --end) = keys[i];
    }
  }
}

}  // namespace kograd::impl::select::gpu
