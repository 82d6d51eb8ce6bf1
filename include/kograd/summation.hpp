/// \file
/// How floating terms that meet in one element are added.
#pragma once

#include <cstdint>

namespace kograd {

/// A setting of a Context, for the scatter and gather operators. Under each, a sum of `c` terms
/// errs by at most `c` epsilons of the sum of their magnitudes. In `float` it also errs by at most
/// 1e-5 of that sum, however many terms there are, unless a GPU adds under `fastest`.
enum class Summation : std::uint8_t {
  repeatable,  ///< The same bits in every run, at any number of threads. The default.
  portable,    ///< Also the same on every backend, and for every order of the terms.
  fastest,     ///< Atomics are allowed: the last bits may differ, and long sums lose accuracy.
};

}  // namespace kograd
