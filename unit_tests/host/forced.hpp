/// \file
/// Tunings that force each regime for CPUs, and sweeps under them.
#pragma once

#include "select/host/tuning.hpp"
#include "support/sweep.hpp"

#include <limits>

namespace kograd::test {

using impl::cpu::Tuning;

/// These run on the execution space under test.
ForwardRunner forward_with(const Tuning& tuning);
GradientRunner gradient_with(const Tuning& tuning);

/// Threads and segments even for small tensors.
inline Tuning finely_divided() {
  Tuning tuning;
  tuning.elements_per_thread = 16;
  tuning.segment_length = 64;
  return tuning;
}

inline Tuning middle_rows_only() {
  Tuning tuning = finely_divided();
  tuning.short_length = 0;
  tuning.middle_length = std::numeric_limits<std::int64_t>::max();
  tuning.crowded_length = tuning.middle_length;
  return tuning;
}

inline Tuning long_rows_only() {
  Tuning tuning = finely_divided();
  tuning.short_length = 0;
  tuning.middle_length = 0;
  return tuning;
}

inline void check_forward_sweep(const Sweep& sweep, const Tuning& tuning) {
  for (const Case& c : sweep_cases(sweep)) {
    check_forward(c, forward_with(tuning));
  }
}

inline void check_gradient_sweep(const Sweep& sweep, const Ties ties, const Tuning& tuning) {
  for (Case c : sweep_cases(sweep)) {
    c.ties = ties;
    check_gradient(c, gradient_with(tuning));
  }
}

}  // namespace kograd::test
