/// \file
/// How a sample of a row is drawn, and how sample select takes its splitters from one.
#pragma once

#include "primitives/scalar.hpp"
#include "select/ranks.hpp"

#include <cmath>
#include <cstdint>

namespace kograd::impl::select {

/// A hash of 64 bits. It is one to one, and the same on every backend.
KOGRAD_FUNCTION std::uint64_t mix_bits(const std::uint64_t number) {
  const std::uint64_t product = number * 0x9e3779b97f4a7c15U;
  return (product ^ (product >> 32)) * 0xd6e8feb86659fd93U;
}

/// Stratified sampling: cuts `length` steps into `count` equal strata, and takes one step from
/// each. The steps are the same on every backend, because only the last product is rounded.
class StratifiedSampler {
 public:
  StratifiedSampler(const std::int64_t length, const std::int64_t count)
      : length_(length), stratum_(static_cast<double>(length) / static_cast<double>(count)) {}

  /// The offset within the stratum is hashed, because evenly spaced steps would alias periodic
  /// data.
  KOGRAD_FUNCTION std::int64_t step(const std::int64_t number) const {
    const std::uint64_t hash = mix_bits(number + 1);
    const double place = static_cast<double>(number) + static_cast<int>(hash >> 40) * 0x1p-24;
    return min(static_cast<std::int64_t>(place * stratum_), length_ - 1);
  }

 private:
  std::int64_t length_;
  double stratum_;
};

/// The two ranks in a sample of `values` values whose keys very likely enclose the answer to a
/// query. These keys are the splitters of sample select, and the range between them is the
/// *bracket*. `fraction` of the row lies below the answer, and the bracket reaches `deviations`
/// standard deviations to either side. A rank outside the sample means that the bracket is open at
/// that end.
KOGRAD_FUNCTION Pair<int> bracket_ranks(const float fraction, const int values,
                                        const float deviations) {
  if (values == 0) {
    return {-1, 0};
  }
  // The rank in the sample is binomial. Near an end that distribution is skewed, which the last
  // term allows for.
  const auto size = static_cast<float>(values);
  const float centre = fraction * (size - 1);
  const float skew = (fraction < 0.5F ? 1 - 2 * fraction : 2 * fraction - 1) / 4;
  const auto reach = static_cast<int>(deviations * sqrtf(size * fraction * (1 - fraction)) +
                                      deviations * deviations * skew);
  return {static_cast<int>(centre) - reach, static_cast<int>(ceilf(centre)) + reach};
}

}  // namespace kograd::impl::select
