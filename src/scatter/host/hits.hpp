/// \file
/// Counts of the points that hit each cell, and division by such counts.
#pragma once

#include "scatter/host/kernel.hpp"
#include "scatter/rules/reductions.hpp"

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter::host {

/// Most states hold the number of points that hit each cell, and then an array of some other type.
inline std::int64_t* hits_in(std::byte* const state) {
  return reinterpret_cast<std::int64_t*>(state);
}

template <class T>
T* cells_in(const Tile& tile, std::byte* const state) {
  return reinterpret_cast<T*>(hits_in(state) + tile.cells());
}

/// Does nothing if `hits` is null. Of a row-wise block it counts only the first cell of each row.
void count_hits(const Points& points, std::int64_t* hits);

/// Completes the whole rows `cells` of every piece, and adds their hits to those of the first.
void total_hits(const Tile& tile, States states, Range cells);

/// `hits != 0`, in loops that are to be vectorised: baseline x86-64 compares no 64-bit lanes.
inline bool is_hit(const std::int64_t hits) {
  return static_cast<std::uint32_t>(hits | (static_cast<std::uint64_t>(hits) >> 32)) != 0;
}

/// `count`, or 1 for 0, in loops that are to be vectorised: AVX2 converts no 64-bit lanes.
/// \pre count < 2^52
inline double as_divisor(const std::int64_t count) {
  const auto bits = static_cast<std::uint64_t>(count);
  return bit_cast<double>((bits + ((bits - 1) >> 63)) | bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
}

/// Calls `visit(i, share_of(numbers[i], count_at(i)))` as `for_each_ahead` would. A count of 0
/// acts as 1.
template <class Number, std::size_t Streams, class CountAt, class Visit>
void divide_each(const Number* const numbers, const std::int64_t count,
                 const Lookahead (&streams)[Streams], const CountAt count_at, const Visit visit) {
  if constexpr (std::is_floating_point_v<Number>) {
    decltype(count_at(0)) bits = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      bits |= count_at(i);
    }
    if (bits < (1 << 24)) {
      for_each_ahead<Number>(count, streams, [=](const auto i) {
        const auto divisor = static_cast<std::int32_t>(count_at(i));
        const Number share = numbers[i] / static_cast<Number>(divisor + (divisor == 0 ? 1 : 0));
        visit(i, choose(divisor > 1, share, numbers[i]));
      });
      return;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    visit(i, share_of(numbers[i], max<std::int64_t>(count_at(i), 1)));
  }
}

}  // namespace kograd::impl::scatter::host
