/// \file
/// The arithmetic of each Reduce, which all backends share. A reduction has
///
///     Number, Total                 what it reads, and what it keeps of a run of operands
///     identity(), lift(number)      the Total of no operand, and of one
///     combine(earlier, later)       associative, up to rounding
///     finish(total, count)          the result for `count` >= 1 operands
#pragma once

#include "primitives/number.hpp"
#include "scatter/rules/portable_sum.hpp"

#include <cstdint>
#include <type_traits>
#include <utility>

namespace kograd::impl::scatter {

/// Returns `number / count`, which truncates for integers. \pre count >= 1
template <class Number>
KOGRAD_FUNCTION Number share_of(const Number number, const std::int64_t count) {
  if (count == 1) {
    return number;
  }
  if constexpr (std::is_same_v<Number, float>) {
    if (count > (1 << 24)) {
      return static_cast<float>(static_cast<double>(number) / static_cast<double>(count));
    }
    return number / static_cast<float>(static_cast<int>(count));
  } else if constexpr (std::is_integral_v<Number>) {
    return static_cast<Number>(number / count);
  } else {
    return number / static_cast<Number>(count);
  }
}

/// Reduce::assign. It has no true identity, so Totals are combined only if they have an operand.
template <class Word>
struct Last {
  using Number = Word;
  using Total = Word;

  KOGRAD_FUNCTION static Total identity() { return 0; }
  KOGRAD_FUNCTION static Total lift(const Word word) { return word; }
  KOGRAD_FUNCTION static Total combine(Total /*earlier*/, const Total later) { return later; }
  KOGRAD_FUNCTION static Word finish(const Total total, std::int64_t /*count*/) { return total; }
};

/// A `float` sum stays within 1e-5 of the sum of its terms' magnitudes while no term passes through
/// more than 167 roundings. So a Total of `float` takes at most this many terms one after the
/// other, which leaves the rest for the short trees before and after.
inline constexpr std::int64_t max_float_chain = 128;

/// Reduce::add.
template <class NumberType, class TotalType = NumberType>
struct Sum {
  using Number = NumberType;
  using Total = TotalType;

  KOGRAD_FUNCTION static Total identity() { return Total(); }
  KOGRAD_FUNCTION static Total lift(const Number number) { return number; }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) { return plus(a, b); }
  KOGRAD_FUNCTION static Number finish(const Total total, std::int64_t /*count*/) {
    return static_cast<Number>(total);
  }
};

/// The reduction with which any number of the Totals of `reduction` may be combined in a chain.
template <class Reduction>
KOGRAD_FUNCTION auto for_long_chains([[maybe_unused]] const Reduction& reduction) {
  if constexpr (std::is_base_of_v<Sum<float>, Reduction>) {
    return Sum<float, double>();
  } else {
    return reduction;
  }
}

template <class Reduction>
using LongChainTotal = typename decltype(for_long_chains(std::declval<Reduction>()))::Total;

/// No sum of finite numbers overflows once they are multiplied by this.
inline constexpr double overflow_scale = 0x1p-64;

KOGRAD_FUNCTION bool is_finite(const double number) {
  return (bit_cast<std::uint64_t>(number) >> 52 & 0x7ff) != 0x7ff;
}

/// Reduce::add and Reduce::mean under Summation::portable, for every floating type.
struct SumPortably {
  using Number = double;
  using Total = PortableSum;

  bool is_mean = false;

  KOGRAD_FUNCTION static Total identity() { return Total(); }
  KOGRAD_FUNCTION static Total lift(const double number) { return Total(number); }
  KOGRAD_FUNCTION static Total combine(const Total& a, const Total& b) { return a + b; }
  KOGRAD_FUNCTION double finish(const Total& total, const std::int64_t count) const {
    const double sum = total.value();
    if (!is_mean || is_nan(sum)) {
      return sum;  // Backends divide a NaN differently.
    }
    return is_finite(sum) ? share_of(sum, count)
                          : share_of(total.value(overflow_scale), count) / overflow_scale;
  }
};

/// Reduce::mul. A complex 1 is no identity, as 0 * inf is NaN, so a complex Total knows whether it
/// is empty.
template <class NumberType>
struct Product {
  using Number = NumberType;

  struct Factors {
    Number product;
    std::int32_t is_empty;
  };
  using Total = std::conditional_t<is_complex_number<Number>, Factors, Number>;

  KOGRAD_FUNCTION static Total identity() {
    if constexpr (is_complex_number<Number>) {
      return {{1, 0}, 1};
    } else {
      return 1;
    }
  }
  KOGRAD_FUNCTION static Total lift(const Number number) {
    if constexpr (is_complex_number<Number>) {
      return {number, 0};
    } else {
      return number;
    }
  }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) {
    if constexpr (is_complex_number<Number>) {
      return a.is_empty != 0 ? b : (b.is_empty != 0 ? a : Total{times(a.product, b.product), 0});
    } else {
      return times(a, b);
    }
  }
  KOGRAD_FUNCTION static Number finish(const Total total, std::int64_t /*count*/ = 1) {
    if constexpr (is_complex_number<Number>) {
      return total.product;
    } else {
      return total;
    }
  }

  /// The gradient of an operand, from the product of the others.
  KOGRAD_FUNCTION static Number value_grad(const Number out_grad, Total others) {
    if constexpr (is_complex_number<Number>) {
      others.product = conjugate(others.product);
    } else if (is_nan(out_grad)) {
      return out_grad;  // A lone operand's is a copy, and even a product with 1 changes a NaN.
    }
    return finish(combine(lift(out_grad), others));
  }
};

/// Reduce::amin and Reduce::amax: the first NaN, or else the first of the least or the greatest.
template <class NumberType>
struct Extreme {
  using Number = NumberType;
  using Total = Number;

  bool is_max = false;

  KOGRAD_FUNCTION Total identity() const {
    if constexpr (std::is_integral_v<Number>) {
      constexpr auto highest = static_cast<Number>(sizeof(Number) == 8 ? INT64_MAX : INT32_MAX);
      return is_max ? ~highest : highest;
    } else {
      return bit_cast<float>(is_max ? 0xff800000U : 0x7f800000U);
    }
  }
  KOGRAD_FUNCTION static Total lift(const Number number) { return number; }

  KOGRAD_FUNCTION bool beats(const Number later, const Number earlier) const {
    if constexpr (std::is_integral_v<Number>) {
      return is_max ? later > earlier : later < earlier;
    } else {
      return !is_nan(earlier) && !(is_max ? later <= earlier : later >= earlier);
    }
  }
  KOGRAD_FUNCTION Total combine(const Total a, const Total b) const { return beats(b, a) ? b : a; }
  KOGRAD_FUNCTION static Number finish(const Total total, std::int64_t /*count*/) { return total; }
};

}  // namespace kograd::impl::scatter
