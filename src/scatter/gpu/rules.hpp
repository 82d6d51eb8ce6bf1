/// \file
/// What the regimes do at a target. Forward, a rule is a reduction of reductions.hpp. Backward, it
/// also has a Verdict, which a target reaches from the Total of its points and hands to each:
///
///     Verdict judge(total, count, x, out_grad, x_share)    // for a target that `count` points hit
///     Number share(verdict, its Mark, or the Total of the others)  // for one point
///
/// A Mark is a place or a rank. A point takes the `share` of a Verdict if it has that of `winner`.
#pragma once

#include "scatter/gpu/batch.hpp"
#include "scatter/mean.hpp"
#include "scatter/problem.hpp"
#include "scatter/reductions.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::gpu {

/// The gradient of assign, add and mean, which needs no value. The Total is the place of the last
/// point, counted from 1, or the number of points.
template <class NumberType>
struct ShareByPlace {
  using Number = NumberType;
  using Total = std::uint32_t;
  using Mark = std::uint32_t;

  struct Verdict {
    Mark winner;
    Number share;
  };

  Reduce reduce;
  bool include_self;  ///< False under assign.

  KOGRAD_FUNCTION static Total identity() { return 0; }
  KOGRAD_FUNCTION Total combine(const Total a, const Total b) const {
    return reduce == Reduce::assign ? max(a, b) : a + b;
  }

  KOGRAD_FUNCTION Verdict judge(const Total total, const std::int64_t count, Number /*x*/,
                                const Number out_grad, Number& x_share) const {
    const Number share =
        reduce == Reduce::mean ? share_of(out_grad, count + (include_self ? 1 : 0)) : out_grad;
    x_share = include_self ? share : 0;
    return {total, share};
  }

  KOGRAD_FUNCTION Number share(const Verdict& verdict, const std::uint32_t place) const {
    return reduce != Reduce::assign || place == verdict.winner ? verdict.share : 0;
  }
};

/// The gradient of amin and amax. It ranks operands by unsigned integers, of which the greatest
/// wins and equivalent numbers share one.
template <class NumberType>
struct ShareByValue {
  using Number = NumberType;
  using Rank = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
  using Mark = Rank;

  struct Total {
    Rank best;
    std::uint32_t ties;
  };
  struct Verdict {
    Mark winner;
    Number share;
  };

  bool is_max;
  bool include_self;

  KOGRAD_FUNCTION Rank rank_of(const Number number) const {
    constexpr Rank sign = Rank{1} << (8 * sizeof(Rank) - 1);
    const Rank inversion = is_max ? 0 : ~Rank{0};
    const auto bits = bit_cast<Rank>(number);
    if constexpr (std::is_integral_v<Number>) {
      return bits ^ sign ^ inversion;
    } else {
      return is_nan(number) ? ~Rank{0} : (number < 0 ? ~bits : bits | sign) ^ inversion;
    }
  }

  KOGRAD_FUNCTION static Total identity() { return {0, 0}; }
  KOGRAD_FUNCTION Total lift(const Number number) const { return {rank_of(number), 1}; }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) {
    return {max(a.best, b.best), (a.best >= b.best ? a.ties : 0) + (b.best >= a.best ? b.ties : 0)};
  }

  KOGRAD_FUNCTION Verdict judge(Total total, std::int64_t /*count*/, const Number x,
                                const Number out_grad, Number& x_share) const {
    if (include_self) {
      total = combine(lift(x), total);
    }
    const Verdict verdict{total.best, share_of(out_grad, max(total.ties, 1U))};
    x_share = include_self ? share(verdict, rank_of(x)) : 0;
    return verdict;
  }

  KOGRAD_FUNCTION static Number share(const Verdict& verdict, const Rank rank) {
    return rank == verdict.winner ? verdict.share : 0;
  }
};

/// The gradient of mul. The regime finds for each point the product of the other points.
template <class NumberType>
struct ShareByProduct : Product<NumberType> {
  using Number = NumberType;
  using Total = typename Product<Number>::Total;

  struct Verdict {
    Total self;
    Number out_grad;
  };

  bool include_self;

  KOGRAD_FUNCTION Verdict judge(const Total total, std::int64_t /*count*/, const Number x,
                                const Number out_grad, Number& x_share) const {
    x_share = include_self ? Product<Number>::share(out_grad, total) : Number();
    return {include_self ? this->lift(x) : this->identity(), out_grad};
  }

  KOGRAD_FUNCTION Number share(const Verdict& verdict, const Total others) const {
    return Product<Number>::share(verdict.out_grad, this->combine(verdict.self, others));
  }
};

/// How much of its points a rule must see.
enum class Needs : std::uint8_t { places, last_value, values, digits, ranks, other_values };

template <class Rule>
inline constexpr Needs needs = Needs::values;
template <class Word>
inline constexpr Needs needs<Last<Word>> = Needs::last_value;
template <>
inline constexpr Needs needs<SumPortably> = Needs::digits;
template <class Number>
inline constexpr Needs needs<ShareByPlace<Number>> = Needs::places;
template <class Number>
inline constexpr Needs needs<ShareByValue<Number>> = Needs::ranks;
template <class Number>
inline constexpr Needs needs<ShareByProduct<Number>> = Needs::other_values;

/// Whether a Total comes from all the values.
KOGRAD_FUNCTION constexpr bool folds(const Needs needs) { return needs >= Needs::values; }

/// Whether the points first settle a greatest rank or bin, and are then measured against it.
KOGRAD_FUNCTION constexpr bool takes_two_rounds(const Needs needs) {
  return needs == Needs::ranks || needs == Needs::digits;
}

/// Whether a Total is built by integer atomics, in any order, and shows by itself if it is empty.
KOGRAD_FUNCTION constexpr bool is_unordered(const Needs needs) {
  return needs == Needs::places || takes_two_rounds(needs);
}

template <class Rule, class = void>
inline constexpr bool is_for_gradient = false;
template <class Rule>
inline constexpr bool is_for_gradient<Rule, std::void_t<typename Rule::Verdict>> = true;

/// What a target holds in scratch: a Total, and for a gradient a Verdict in its place.
template <class Rule, bool = is_for_gradient<Rule>>
union Cell {
  typename Rule::Total total;
};

template <class Rule>
union Cell<Rule, true> {
  typename Rule::Total total;
  typename Rule::Verdict verdict;
};

/// A product may be taken both ways before it is judged.
template <class Number>
union Cell<ShareByProduct<Number>, true> {
  typename Product<Number>::Total total;
  typename Product<Number>::Total ways[2];
  typename ShareByProduct<Number>::Verdict verdict;
};

/// What a plan must know of a rule.
struct RuleSizes {
  Needs needs;
  std::size_t total_bytes;
  std::size_t cell_bytes;
  bool is_float_sum;  ///< Its chains are limited.
};

template <class Rule>
inline constexpr RuleSizes sizes_of = {needs<Rule>, sizeof(typename Rule::Total),
                                       sizeof(Cell<Rule>), std::is_same_v<Rule, Sum<float>>};

/// The element of `out` at a target that `count` points hit.
template <class Rule>
KOGRAD_FUNCTION typename Rule::Number reduce_at_target(const Rule& rule, const bool include_self,
                                                       const typename Rule::Number x,
                                                       const typename Rule::Total& total,
                                                       const std::int64_t count) {
  const auto result = rule.finish(include_self ? rule.combine(rule.lift(x), total) : total,
                                  max<std::int64_t>(count, 1) + (include_self ? 1 : 0));
  return count == 0 ? x : result;
}

inline bool sums_portably(const ScatterProblem& problem) {
  return problem.summation == Summation::portable && is_floating(problem.type);
}

/// Under add, and under a portable mean.
template <class Visit>
void with_sum_rule(const ScatterProblem& problem, const Visit& visit) {
  using T = DType;
  if (sums_portably(problem)) {
    if constexpr (compiles_any_of(T::f16, T::bf16, T::f32, T::f64, T::c64, T::c128)) {
      visit(SumPortably{problem.reduce == Reduce::mean});
    }
  } else {
    with_real_number(problem.type, [&](auto number) { visit(Sum<decltype(number)>()); });
  }
}

template <class Visit>
void with_scatter_rule(const ScatterProblem& problem, const Visit& visit) {
  if (problem.reduce == Reduce::assign) {
    with_word(problem.type, [&](auto word) { visit(Last<decltype(word)>()); });
  } else if (problem.reduce == Reduce::mean && !sums_portably(problem)) {
    with_real_number(problem.type, [&](auto number) { visit(Mean<decltype(number)>()); });
  } else if (problem.reduce == Reduce::add || problem.reduce == Reduce::mean) {
    with_sum_rule(problem, visit);
  } else if (problem.reduce == Reduce::mul) {
    with_number(problem.type, [&](auto number) { visit(Product<decltype(number)>()); });
  } else {
    with_real_number(problem.type, [&](auto number) {
      visit(Extreme<decltype(number)>{problem.reduce == Reduce::amax});
    });
  }
}

template <class Visit>
void with_share_rule(const ScatterProblem& problem, const Visit& visit) {
  const bool self = problem.include_self && problem.reduce != Reduce::assign;
  if (problem.reduce == Reduce::mul) {
    with_number(problem.type, [&](auto number) {
      visit(ShareByProduct<decltype(number)>{{}, self});
    });
  } else if (problem.reduce == Reduce::amin || problem.reduce == Reduce::amax) {
    with_real_number(problem.type, [&](auto number) {
      visit(ShareByValue<decltype(number)>{problem.reduce == Reduce::amax, self});
    });
  } else {
    with_word_or_real(problem.type, [&](auto number) {
      visit(ShareByPlace<decltype(number)>{problem.reduce, self});
    });
  }
}

}  // namespace kograd::impl::gpu
