/// \file
/// Turns an operator into *queries*. A query asks for the value of one rank in the sorted row, or
/// for those of two neighbouring ranks. The regimes answer queries, and know nothing else of the
/// operator.
#pragma once

#include "primitives/scalar.hpp"

#include <kograd/quantile_options.hpp>

#include <cstdint>

namespace kograd::impl::select {

/// A lower and an upper thing, such as the keys of a query's two ranks or the ends of a range.
template <class T>
struct Pair {
  T lower;
  T upper;
};

/// Where the result of a query lies among the sorted values of a row. Ranks count from 0.
struct WeightedRanks {
  Pair<std::int64_t> ranks;  ///< The upper rank equals the lower, or is the next.
  double weight;             ///< The weight of the upper rank. It is 0 only if the ranks are equal.
};

/// The ranks of quantile `q` among `values` values. \pre values >= 1
template <class Count>
KOGRAD_FUNCTION WeightedRanks quantile_ranks(const double q, const Method method,
                                             const Count values) {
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

/// The queries of a selection: some quantiles, or one given rank.
struct RankRule {
  /// A longer list of quantiles is selected in several batches.
  static constexpr int max_queries = 32;

  bool skip_nan;
  Method method;
  int queries;
  double q[max_queries];  ///< In the caller's order; they may repeat.
  std::int64_t k = -1;    ///< If not negative, the rank of the only query. NaNs then sort last.

  /// Whether the result is NaN, without any search, for a row of `length` elements with `values`
  /// valid ones. Its positions are then -1 under `skip_nan`, and otherwise that of the first NaN.
  KOGRAD_FUNCTION bool is_undefined(const std::int64_t values, const std::int64_t length) const {
    return k >= 0 ? values <= k : values == 0 || (!skip_nan && values < length);
  }

  /// For an undefined row the result is meaningless, but safe to compute.
  template <class Count>
  KOGRAD_FUNCTION WeightedRanks weighted_ranks(const int query, const Count values) const {
    return k >= 0 ? WeightedRanks{{k, k}, 0}
                  : quantile_ranks(q[query], method, max<Count>(values, 1));
  }

  template <class Count>
  KOGRAD_FUNCTION Pair<Count> ranks(const int query, const Count values) const {
    const Pair<std::int64_t> wide = weighted_ranks(query, values).ranks;
    return {static_cast<Count>(wide.lower), static_cast<Count>(wide.upper)};
  }

  /// Roughly the fraction of a row that lies below the query, which tells where to look in a
  /// sample.
  KOGRAD_FUNCTION float fraction(const int query, const std::int64_t length) const {
    return k >= 0 ? (static_cast<float>(k) + 0.5F) / static_cast<float>(length)
                  : static_cast<float>(q[query]);
  }

  /// Whether the only query is the median, as MiddleRule can express it.
  bool is_middle() const {
    return k < 0 && queries == 1 && q[0] == 0.5 && method != Method::higher &&
           method != Method::nearest;
  }
};

/// RankRule for a median alone, which needs no floating-point arithmetic and only half a sorting
/// network.
struct MiddleRule {
  static constexpr int queries = 1;

  bool skip_nan;
  bool both_middles;

  /// \pre rule.is_middle()
  explicit MiddleRule(const RankRule& rule)
      : skip_nan(rule.skip_nan), both_middles(rule.method != Method::lower) {}

  KOGRAD_FUNCTION bool is_undefined(const std::int64_t values, const std::int64_t length) const {
    return values == 0 || (!skip_nan && values < length);
  }

  template <class Count>
  KOGRAD_FUNCTION Pair<Count> ranks(const int /*query*/, const Count values) const {
    return {(values - 1) / 2, both_middles ? values / 2 : (values - 1) / 2};
  }

  KOGRAD_FUNCTION static float fraction(const int /*query*/, const std::int64_t /*length*/) {
    return 0.5F;
  }
};

}  // namespace kograd::impl::select
