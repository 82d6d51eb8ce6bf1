/// \file
/// Reduce::mean, as a reduction of reductions.hpp. Its Total is wider than a Number, because the
/// sum of the operands may overflow although their mean cannot.
#pragma once

#include "scatter/rules/reductions.hpp"

#include <cstdint>

namespace kograd::impl::scatter {

template <class Number>
struct Mean;

template <>
struct Mean<float> : Sum<float, double> {
  KOGRAD_FUNCTION static float quotient(const double total, const double count) {
    return static_cast<float>(total / count);
  }
  KOGRAD_FUNCTION static float finish(const double total, const std::int64_t count) {
    return quotient(total, static_cast<double>(count));
  }
};

/// The operands are also summed at a smaller scale. That sum serves only if the plain one has
/// overflowed, since small operands underflow in it.
template <>
struct Mean<double> {
  using Number = double;

  struct Total {
    double plain;
    double scaled;
  };

  KOGRAD_FUNCTION static Total identity() { return {0, 0}; }
  KOGRAD_FUNCTION static Total lift(const double number) {
    return {number, number * overflow_scale};
  }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) {
    return {a.plain + b.plain, a.scaled + b.scaled};
  }
  KOGRAD_FUNCTION static double quotient(const Total total, const double count) {
    const bool is_plain = is_finite(total.plain);
    return (is_plain ? total.plain : total.scaled) / (is_plain ? count : count * overflow_scale);
  }
  KOGRAD_FUNCTION static double finish(const Total total, const std::int64_t count) {
    return quotient(total, static_cast<double>(count));
  }
};

/// The sum is exact in 128 bits, and the mean rounds down.
template <>
struct Mean<std::int64_t> {
  using Number = std::int64_t;

  struct Total {
    std::uint64_t low;
    std::int64_t high;
  };

  KOGRAD_FUNCTION static Total identity() { return {0, 0}; }
  KOGRAD_FUNCTION static Total lift(const Number number) {
    return {static_cast<std::uint64_t>(number), number < 0 ? -1 : 0};
  }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) {
    const std::uint64_t low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }

  /// Devices cannot divide 128 bits. So `double` estimates the mean to within 2^13, which leaves a
  /// remainder that fits 64 bits. \pre count < 2^50
  KOGRAD_FUNCTION static Number finish(const Total total, const std::int64_t count) {
    auto rest = static_cast<Number>(total.low);
    Number estimate = 0;
    if (total.high != lift(rest).high) {
      const double sum = static_cast<double>(total.high) * 0x1p64 + static_cast<double>(total.low);
      // The quotient itself may round to 2^63, which does not convert.
      const auto half = static_cast<Number>(sum / static_cast<double>(2 * count));
      estimate = plus(half, half);
      rest = plus(rest, times(estimate, -count));
    }
    const Number quotient = share_of(rest, count);
    return plus(estimate, quotient - (quotient * count > rest ? 1 : 0));
  }
};

template <class Reduction>
inline constexpr bool is_mean_rule = false;
template <class Number>
inline constexpr bool is_mean_rule<Mean<Number>> = true;

}  // namespace kograd::impl::scatter
