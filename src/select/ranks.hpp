/// \file
/// Which ranks of a row are wanted. The regimes select by rank, and know no more of the operator.
#pragma once

#include "primitives/scalar.hpp"

#include <kograd/quantile_options.hpp>

#include <cmath>
#include <cstdint>

namespace kograd::impl {

/// Two things of a row, one for each rank of a target.
template <class T>
struct Pair {
  T lower;
  T upper;
};

/// Where a target lies among the sorted values of a row, counted from 0.
struct Place {
  Pair<std::int64_t> ranks;  ///< The upper is the lower or the next.
  double weight;             ///< Of the upper; 0 exactly if the ranks are equal.
};

/// The place of quantile `q` among `values` values. \pre values >= 1
template <class Count>
KOGRAD_FUNCTION Place place_of(const double q, const Method method, const Count values) {
  // One rounding, as in NumPy, so that 0.3 of 11 values is rank 3 and not a hair below.
  const double place = rounded_product(q, static_cast<double>(values - 1));
  const Count floor = min<Count>(static_cast<Count>(place), values - 1);
  const double rest = floor == values - 1 ? 0 : place - static_cast<double>(floor);
  if (rest == 0 || method == Method::lower) {
    return {{floor, floor}, 0};
  }
  if (method == Method::linear || method == Method::midpoint) {
    return {{floor, floor + 1}, method == Method::linear ? rest : 0.5};
  }
  const bool rises = method == Method::higher || rest > 0.5 || (rest == 0.5 && floor % 2 == 1);
  return {{floor + (rises ? 1 : 0), floor + (rises ? 1 : 0)}, 0};
}

/// The *targets* of a selection: some quantiles, or one given rank.
struct RankRule {
  /// A longer list of quantiles is selected in several turns.
  static constexpr int max_targets = 32;

  bool skip_nan;
  Method method;
  int targets;
  double q[max_targets];  ///< In the caller's order; they may repeat.
  std::int64_t k = -1;    ///< If not negative, the rank of the one target. NaNs then sort last.

  /// Whether a row of `length` elements, `values` of them valid, gives NaN without a selection.
  /// Its positions are then -1 under `skip_nan`, and else that of its first NaN.
  KOGRAD_FUNCTION bool is_undefined(const std::int64_t values, const std::int64_t length) const {
    return k >= 0 ? values <= k : values == 0 || (!skip_nan && values < length);
  }

  /// Meaningless, but harmless, for an undefined row.
  template <class Count>
  KOGRAD_FUNCTION Place place(const int target, const Count values) const {
    return k >= 0 ? Place{{k, k}, 0} : place_of(q[target], method, max<Count>(values, 1));
  }

  template <class Count>
  KOGRAD_FUNCTION Pair<Count> ranks(const int target, const Count values) const {
    const Pair<std::int64_t> wide = place(target, values).ranks;
    return {static_cast<Count>(wide.lower), static_cast<Count>(wide.upper)};
  }

  /// About what part of a row of `length` lies below the target: where to aim in a sample.
  KOGRAD_FUNCTION float fraction(const int target, const std::int64_t length) const {
    return k >= 0 ? (static_cast<float>(k) + 0.5F) / static_cast<float>(length)
                  : static_cast<float>(q[target]);
  }

  bool is_middle() const {
    return k < 0 && targets == 1 && q[0] == 0.5 && method != Method::higher &&
           method != Method::nearest;
  }
};

/// The same for a median, which needs no floating arithmetic and only half a sorting network.
struct MiddleRule {
  static constexpr int targets = 1;

  bool skip_nan;
  bool both_middles;

  /// \pre rule.is_middle()
  explicit MiddleRule(const RankRule& rule)
      : skip_nan(rule.skip_nan), both_middles(rule.method != Method::lower) {}

  KOGRAD_FUNCTION bool is_undefined(const std::int64_t values, const std::int64_t length) const {
    return values == 0 || (!skip_nan && values < length);
  }

  template <class Count>
  KOGRAD_FUNCTION Pair<Count> ranks(const int /*target*/, const Count values) const {
    return {(values - 1) / 2, both_middles ? values / 2 : (values - 1) / 2};
  }

  KOGRAD_FUNCTION static float fraction(const int /*target*/, const std::int64_t /*length*/) {
    return 0.5F;
  }
};

/// The two ranks in a sample of `values` values whose keys very likely enclose a target that has
/// `fraction` of its row below it. They may lie outside the sample: that end is then open.
KOGRAD_FUNCTION Pair<int> bracket_ranks(const float fraction, const int values,
                                        const float deviations) {
  if (values == 0) {
    return {-1, 0};
  }
  // A sample rank is binomial. Near an end that is skewed, which the last term allows for.
  const auto size = static_cast<float>(values);
  const float centre = fraction * (size - 1);
  const float skew = (fraction < 0.5F ? 1 - 2 * fraction : 2 * fraction - 1) / 4;
  const auto reach = static_cast<int>(deviations * sqrtf(size * fraction * (1 - fraction)) +
                                      deviations * deviations * skew);
  return {static_cast<int>(centre) - reach, static_cast<int>(ceilf(centre)) + reach};
}

}  // namespace kograd::impl
