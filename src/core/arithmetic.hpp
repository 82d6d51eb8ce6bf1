/// \file
/// Notices a compiler that relaxes floating-point arithmetic. No macro tells: Intel's icpx does it
/// by default, and defines none.
#pragma once

#include <limits>

namespace kograd::impl {

/// Whether the file that includes this was compiled to keep NaNs, the order of sums, and divisions.
/// The answer does not depend on the rounding mode.
static inline bool is_compiled_with_exact_arithmetic() {
  const volatile double unknown[] = {0x1p100, 1, 49, std::numeric_limits<double>::quiet_NaN()};
  const double huge = unknown[0];
  const double one = unknown[1];
  const double nan = unknown[3];
  // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
  return (huge + one) - huge != one && unknown[2] / 49 == 1 && nan != nan;
}

}  // namespace kograd::impl
