/// \file
/// Missing data, for nanmedian and nanquantile: what may stand in place of `x` and of `out`.
///
/// An element is *valid* unless it is NaN, equals the fill value or is masked. A row with no valid
/// element gives NaN, the pair (-1, -1) and the count 0; an integer `out` gets the fill value, or
/// without one 0.
#pragma once

#include <kograd/impl/base/given_number.hpp>

namespace kograd {

/// The result of `except_value`.
template <class X>
struct ExceptValue {
  X x;
  impl::GivenNumber fill;  ///< Converts from any real number, and to `long double`.
};

/// The result of `except_where`.
template <class X, class Mask>
struct ExceptWhere {
  X x;
  Mask mask;
};

/// The result of `with_count`.
template <class Out, class Count>
struct WithCount {
  Out out;
  Count count;
};

/// In place of `x`: its elements that equal `fill` are missing. `x` may be an `except_where`.
///
/// For floating elements `fill` is rounded to their type, so -1e34 matches -1e34F. The operator
/// throws std::invalid_argument if that rounding overflows or underflows to 0, or if
/// the elements are integers that cannot hold it exactly.
template <class X, class Number>
ExceptValue<X> except_value(const X& x, const Number fill) {
  static_assert(impl::is_real_number<Number>,
                "kograd::except_value: the fill value must be a real number");
  ExceptValue<X> marked{x, {}};
  if constexpr (impl::is_real_number<Number>) {
    marked.fill = fill;
  }
  return marked;
}

/// In place of `x`: its elements are missing where `mask` is true. `mask` is a tensor of bool that
/// broadcasts to the shape of `x`, as in NumPy. `x` may be an `except_value`.
template <class X, class Mask>
ExceptWhere<X, Mask> except_where(const X& x, const Mask& mask) {
  return {x, mask};
}

/// In place of `out`: `count` also gets the number of valid elements of each row. It is int64 and
/// has the shape of `out`, without the axis of a list of quantiles.
template <class Out, class Count>
WithCount<Out, Count> with_count(const Out& out, const Count& count) {
  return {out, count};
}

}  // namespace kograd
