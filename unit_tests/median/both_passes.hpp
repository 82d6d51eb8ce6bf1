/// \file
/// Checks of the library's own choice of regime.
#pragma once

#include "support/sweep.hpp"

namespace kograd::test {

inline void check_both_passes(const Case& c) {
  check_forward(c);
  check_gradient(c);
}

inline void check_both_passes(const Sweep& sweep) {
  for (const Case& c : sweep_cases(sweep)) {
    check_both_passes(c);
  }
}

}  // namespace kograd::test
