/// \file
/// Checks of the library's own choice of regime.
#pragma once

#include "support/sweep.hpp"

namespace kograd::test {

inline void check_both_passes(const Case& c) {
  check_selection(c);
  check_differentiation(differentiable(c));
}

/// Of medians.
inline void check_both_passes(const Sweep& sweep) {
  for (const Case& c : sweep_cases(sweep)) {
    check_both_passes(c);
  }
}

}  // namespace kograd::test
