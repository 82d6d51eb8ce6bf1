/// \file
/// Where a sample of any size is taken.
#pragma once

#include "primitives/scalar.hpp"
#include "select/scramble.hpp"

#include <cstdint>

namespace kograd::impl {

/// Cuts `length` steps into equal strata, and takes one step from each. The steps are the same on
/// every backend, as only the last product rounds.
class Strata {
 public:
  Strata(const std::int64_t length, const std::int64_t count)
      : length_(length), stratum_(static_cast<double>(length) / static_cast<double>(count)) {}

  /// At a hashed place: even steps would alias periodic data.
  KOGRAD_FUNCTION std::int64_t step(const std::int64_t number) const {
    const std::uint64_t hash = scramble(number + 1);
    const double place = static_cast<double>(number) + static_cast<int>(hash >> 40) * 0x1p-24;
    return min(static_cast<std::int64_t>(place * stratum_), length_ - 1);
  }

 private:
  std::int64_t length_;
  double stratum_;
};

}  // namespace kograd::impl
