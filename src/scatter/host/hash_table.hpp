/// \file
/// An open-addressing hash table that numbers the targets that are hit, for an `x` that has far
/// more.
#pragma once

#include "scatter/host/strided_block.hpp"

#include <atomic>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// The multiplier of Fibonacci hashing.
inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

inline std::uint64_t scrambled(std::uint64_t bits) {
  bits *= golden_ratio;
  return (bits ^ (bits >> 32)) * golden_ratio;
}

/// Gives each row of targets that is hit a place, whichever thread meets it first.
struct HashTable {
  std::atomic<std::int64_t>* keys = nullptr;  ///< A row plus 1, or 0.
  std::int64_t size = 0;

  std::int64_t home(const std::int64_t row) const { return multiply_high(scrambled(row), size); }

  void replace_by_places(std::int64_t* const rows, const std::int64_t count) const {
    for (std::int64_t i = 0; i < count; ++i) {
      prefetch(keys, home(rows[min(i + prefetch_points, count - 1)]) * sizeof(*keys));
      const std::int64_t wanted = rows[i] + 1;
      std::int64_t place = home(rows[i]);
      for (;; place = place + 1 == size ? 0 : place + 1) {
        std::int64_t key = keys[place].load(std::memory_order_relaxed);
        if ((key == 0 &&
             keys[place].compare_exchange_strong(key, wanted, std::memory_order_relaxed)) ||
            key == wanted) {
          break;
        }
      }
      rows[i] = place;
    }
  }
};

}  // namespace kograd::impl::scatter::host
