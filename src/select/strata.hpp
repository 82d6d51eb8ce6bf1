/// \file
/// Where a sample of any size is taken.
#pragma once

#include "primitives/scalar.hpp"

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
    std::uint64_t hash = static_cast<std::uint64_t>(number + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
    const double place = static_cast<double>(number) + static_cast<int>(hash >> 40) * 0x1p-24;
    return min(static_cast<std::int64_t>(place * stratum_), length_ - 1);
  }

 private:
  std::int64_t length_;
  double stratum_;
};

}  // namespace kograd::impl
