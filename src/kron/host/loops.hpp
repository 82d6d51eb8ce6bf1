/// \file
/// The inner loops of `kron` and `kron_grad`, which vector_loops.hpp defines for each instruction
/// set. All sets give the same bits: a sum has the same number of lanes whatever the width of the
/// vectors, and no product is fused with it.
#pragma once

#include "kron/format.hpp"
#include "kron/host/tuning.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::host {

/// The number of lanes in which the sum of a streamed element is kept.
template <class Number>
inline constexpr int sum_lanes = sum_bytes / sizeof(Number);

/// Stands in for the rows that fill up the last group of `streamed_together`.
alignas(sum_bytes) inline constexpr std::byte row_of_zeros[max_held_bytes] = {};

/// A block of `out_grad`, with a row for each streamed element and a column for each held one.
struct GradientRows {
  const void* entries;
  const std::int64_t* offsets;  ///< Where each row starts in `entries`.
  int count;
  int length;
  const std::int64_t* places;  ///< The offset of each column, or null if rows are contiguous.

  /// The last vector of a row ends where the row does. So every array over the columns must be
  /// readable for the `sum_lanes` elements before its end, even if `length` is less.
  const void* held_values;
  void* held_sums;

  /// These two are padded to a multiple of `streamed_together` rows, the values with zeros.
  const void* streamed_values;
  void* streamed_sums;  ///< Each row has `sum_lanes` sums.

  const void* prefetched[2];  ///< Two arrays of `length` elements that will be needed soon.
};

/// A contiguous run that is to be multiplied by each of `count` factors. The products go to runs in
/// `out` that are `pitch` elements apart.
struct ScaledRuns {
  const void* run;
  int length;  ///< At least `sum_bytes` of elements.
  const void* factors;
  std::int64_t factor_stride;
  int count;
  void* out;
  std::int64_t pitch;
};

/// The loops for one Format.
struct Loops {
  void (*multiply)(const ScaledRuns& runs);  ///< For 16-bit floats, it works on `float`.
  void (*add_to_sums)(const GradientRows& rows);

  /// Convert contiguous elements to `float` and back. They are null except for 16-bit floats.
  void (*widen)(const void* from, std::int64_t count, float* to);
  void (*narrow)(const float* from, std::int64_t count, void* to);
};

/// Returns the loops for the best instruction set that this processor has.
Loops best_loops(DType type);

/// Converts `count` elements that are `stride` apart into a dense array of numbers.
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
