/// \file
/// The inner loops that are compiled for each instruction set. All sets give the same bits: a sum
/// has the same lanes whatever the width of the vectors, and no product is fused with it.
#pragma once

#include "kron/format.hpp"
#include "kron/host/tuning.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::host {

template <class Number>
inline constexpr int sum_lanes = sum_bytes / sizeof(Number);

alignas(sum_bytes) inline constexpr std::byte row_of_zeros[max_held_bytes] = {};

/// Rows of entries of `out_grad`. Each has a streamed element, and each place a held one.
struct GradientRows {
  const void* entries;
  const std::int64_t* offsets;  ///< Of each row in `entries`.
  int count;
  int length;
  const std::int64_t* places;  ///< Of the entries in a row, or null if those are adjacent.

  /// Everything that has places must be readable for `sum_lanes` before its end.
  const void* held_values;
  void* held_sums;

  /// Both go on to a multiple of `streamed_together` rows, the values with zeros.
  const void* streamed_values;
  void* streamed_sums;  ///< `sum_lanes` for each row.

  const void* prefetched[2];  ///< `length` elements each to prefetch.
};

/// A run of adjacent elements times each of `count` factors, into runs that are `pitch` apart.
struct ScaledRuns {
  const void* run;
  int length;  ///< At least `sum_bytes` of elements.
  const void* factors;
  std::int64_t factor_stride;
  int count;
  void* out;
  std::int64_t pitch;
};

/// Those of one Format.
struct Loops {
  void (*multiply)(const ScaledRuns& runs);  ///< Takes floats in place of 16-bit floats.
  void (*add_to_sums)(const GradientRows& rows);

  /// Between adjacent elements and floats. Only 16-bit floats have these.
  void (*widen)(const void* from, std::int64_t count, float* to);
  void (*narrow)(const float* from, std::int64_t count, void* to);
};

/// Those of the best instruction set that this processor has.
Loops best_loops(DType type);

template <class F>
void widen_run(const Loops& loops, const typename F::Cell* const from, const std::int64_t stride,
               const std::int64_t count, typename F::Number* const __restrict to) {
  if (stride != 1) {
    for (std::int64_t i = 0; i < count; ++i) {
      to[i] = F::widen(from[i * stride].number);
    }
  } else if constexpr (F::is_half) {
    loops.widen(from, count, to);
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      to[i] = F::widen(from[i].number);
    }
  }
}

}  // namespace kograd::impl::kron::host
