/// \file
/// The constants and helpers that are the same for every SIMD target.
#pragma once

#include <cstdint>

namespace kograd::impl {

inline constexpr int cache_line_bytes = 64;

/// The number of lanes in the widest vector of any target. Buffers are padded by this, whichever
/// target runs.
template <class Key>
inline constexpr int max_lanes = 64 / sizeof(Key);

/// Prefetches the cache line that lies `bytes` after `base`, which need not belong to any object.
/// It must be inlined early, or GCC takes it for a call without effect and drops it.
[[gnu::always_inline]] inline void prefetch(const void* base, const std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the object
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + bytes));
}

/// A table for stream compaction. For each mask of `Lanes` bits, it gives the permutation of a
/// vector's eight 32-bit words that moves the lanes of the mask to the front.
template <int Lanes>
struct CompressOrders {
  std::uint8_t of[1 << Lanes][8] = {};

  constexpr CompressOrders() {
    for (int mask = 0; mask < 1 << Lanes; ++mask) {
      int kept = 0;
      for (int word = 0; word < 8; ++word) {
        if (((mask >> (word * Lanes / 8)) & 1) != 0) {
          of[mask][kept++] = static_cast<std::uint8_t>(word);
        }
      }
    }
  }
};

}  // namespace kograd::impl
