/// \file
/// A *rule* is what a kernel does at a target: a reduction of reductions.hpp, or a gradient of
/// gradients.hpp. This file has their traits, and picks the rule for a problem.
#pragma once

#include "scatter/problem.hpp"
#include "scatter/rules/gradients.hpp"
#include "scatter/rules/mean.hpp"
#include "scatter/rules/reductions.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter {

/// What a rule must know of the points of a target.
enum class Needs : std::uint8_t { positions, last_value, values, digits, order_keys, other_values };

template <class Rule>
inline constexpr Needs needs = Needs::values;
template <class Word>
inline constexpr Needs needs<Last<Word>> = Needs::last_value;
template <>
inline constexpr Needs needs<SumPortably> = Needs::digits;
template <class Number>
inline constexpr Needs needs<PositionalGrad<Number>> = Needs::positions;
template <class Number>
inline constexpr Needs needs<ExtremeGrad<Number>> = Needs::order_keys;
template <class Number>
inline constexpr Needs needs<ProductGrad<Number>> = Needs::other_values;

/// Whether the Total depends on all the values.
KOGRAD_FUNCTION constexpr bool folds(const Needs needs) { return needs >= Needs::values; }

/// Whether the points first find a greatest key or bin, and are then compared with it.
KOGRAD_FUNCTION constexpr bool takes_two_rounds(const Needs needs) {
  return needs == Needs::order_keys || needs == Needs::digits;
}

/// Whether integer atomics can build the Total in any order. Such a Total shows whether it is
/// empty.
KOGRAD_FUNCTION constexpr bool is_unordered(const Needs needs) {
  return needs == Needs::positions || takes_two_rounds(needs);
}

template <class Rule, class = void>
inline constexpr bool is_for_gradient = false;
template <class Rule>
inline constexpr bool is_for_gradient<Rule, std::void_t<typename Rule::TargetGrad>> = true;

/// What a GPU keeps of a target in shared memory. For a gradient, a TargetGrad replaces the Total.
template <class Rule, bool = is_for_gradient<Rule>>
union Cell {
  typename Rule::Total total;
};

template <class Rule>
union Cell<Rule, true> {
  typename Rule::Total total;
  typename Rule::TargetGrad target_grad;
};

/// The gradient of a product may keep two Totals, one for each direction through the points.
template <class Number>
union Cell<ProductGrad<Number>, true> {
  typename Product<Number>::Total total;
  typename Product<Number>::Total ways[2];
  typename ProductGrad<Number>::TargetGrad target_grad;
};

/// What the host must know of a rule to size its launches.
struct RuleSizes {
  Needs needs;
  std::size_t total_bytes;
  std::size_t cell_bytes;
  bool is_float_sum;  ///< Its chains of additions are limited by `max_float_chain`.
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

/// Calls `visit(Number())` with an integer of 32 or 64 bits that can carry the elements of `type`.
template <class Visit>
void with_register_word(const DType type, const Visit& visit) {
  if (size_of(type) == 8) {
    visit(std::int64_t{0});
  } else {
    visit(std::int32_t{0});
  }
}

/// As `with_number`, for a type that is not complex.
template <class Visit>
void with_real_number(const DType type, const Visit& visit) {
  with_number(type, [&](auto number) {
    if constexpr (!is_complex_number<decltype(number)>) {
      visit(number);
    }
  });
}

/// Calls `visit(Number())` with a type that can carry the elements of `type` and add two of them.
template <class Visit>
void with_word_or_real(const DType type, const Visit& visit) {
  if (is_floating(type)) {
    with_real_number(type, visit);
  } else {
    with_register_word(type, visit);
  }
}

inline bool sums_portably(const ScatterProblem& problem) {
  return problem.summation == Summation::portable && is_floating(problem.type);
}

/// Calls `visit(rule)` with the rule of a sum, or of a portable mean.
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
    with_register_word(problem.type, [&](auto word) { visit(Last<decltype(word)>()); });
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
void with_grad_rule(const ScatterProblem& problem, const Visit& visit) {
  const bool self = problem.include_self && problem.reduce != Reduce::assign;
  if (problem.reduce == Reduce::mul) {
    with_number(problem.type, [&](auto number) { visit(ProductGrad<decltype(number)>{{}, self}); });
  } else if (problem.reduce == Reduce::amin || problem.reduce == Reduce::amax) {
    with_real_number(problem.type, [&](auto number) {
      visit(ExtremeGrad<decltype(number)>{problem.reduce == Reduce::amax, self});
    });
  } else {
    with_word_or_real(problem.type, [&](auto number) {
      visit(PositionalGrad<decltype(number)>{problem.reduce, self});
    });
  }
}

/// Calls `visit(rule)` with the rule of a `scatter` or, if there is an `out_grad`, of a
/// `scatter_grad`.
template <class Visit>
void with_rule(const ScatterProblem& problem, const Visit& visit) {
  if (problem.out_grad) {
    with_grad_rule(problem, visit);
  } else {
    with_scatter_rule(problem, visit);
  }
}

}  // namespace kograd::impl::scatter
