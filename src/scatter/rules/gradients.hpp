/// \file
/// The gradient of each Reduce. A gradient rule reduces the points of a target to a Total, as a
/// reduction does. It then has two more functions:
///
///     TargetGrad grad_at_target(total, count, x, out_grad, x_share)
///     Number value_grad(target_grad, tag or total of the other points)
///
/// The first is called once for a target that `count` points hit, and sets `x_share` to the
/// gradient of `x`. The second gives the gradient of one point. A point gets the gradient if it is
/// the last (assign) or ties for the extreme (amin, amax), which its *tag* tells: that is its
/// position, or the order key of its value, and the TargetGrad has the tag of the `winner`.
#pragma once

#include "scatter/problem.hpp"
#include "scatter/rules/reductions.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter {

/// The gradient of assign, add and mean, which reads no value. Under assign the Total is the
/// position of the last point, counted from 1, and otherwise it is the number of points.
template <class NumberType>
struct PositionalGrad {
  using Number = NumberType;
  using Total = std::uint32_t;
  using Tag = std::uint32_t;

  struct TargetGrad {
    Tag winner;
    Number share;
  };

  Reduce reduce;
  bool include_self;  ///< False under assign.

  KOGRAD_FUNCTION static Total identity() { return 0; }
  KOGRAD_FUNCTION Total combine(const Total a, const Total b) const {
    return reduce == Reduce::assign ? max(a, b) : a + b;
  }

  KOGRAD_FUNCTION TargetGrad grad_at_target(const Total total, const std::int64_t count,
                                            Number /*x*/, const Number out_grad,
                                            Number& x_share) const {
    const Number share =
        reduce == Reduce::mean ? share_of(out_grad, count + (include_self ? 1 : 0)) : out_grad;
    x_share = include_self ? share : 0;
    return {total, share};
  }

  KOGRAD_FUNCTION Number value_grad(const TargetGrad& target_grad,
                                    const std::uint32_t place) const {
    return reduce != Reduce::assign || place == target_grad.winner ? target_grad.share : 0;
  }
};

/// The gradient of amin and amax. It maps each operand to an unsigned order key. The greatest key
/// wins, a NaN has the greatest of all, and the two zeros have one key.
template <class NumberType>
struct ExtremeGrad {
  using Number = NumberType;
  using OrderKey = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
  using Tag = OrderKey;

  struct Total {
    OrderKey best;
    std::uint32_t ties;
  };
  struct TargetGrad {
    Tag winner;
    Number share;
  };

  bool is_max;
  bool include_self;

  KOGRAD_FUNCTION OrderKey order_key(const Number number) const {
    constexpr OrderKey sign = OrderKey{1} << (8 * sizeof(OrderKey) - 1);
    const OrderKey inversion = is_max ? 0 : ~OrderKey{0};
    const auto bits = bit_cast<OrderKey>(number);
    if constexpr (std::is_integral_v<Number>) {
      return bits ^ sign ^ inversion;
    } else {
      return is_nan(number) ? ~OrderKey{0} : (number < 0 ? ~bits : bits | sign) ^ inversion;
    }
  }

  KOGRAD_FUNCTION static Total identity() { return {0, 0}; }
  KOGRAD_FUNCTION Total lift(const Number number) const { return {order_key(number), 1}; }
  KOGRAD_FUNCTION static Total combine(const Total a, const Total b) {
    return {max(a.best, b.best), (a.best >= b.best ? a.ties : 0) + (b.best >= a.best ? b.ties : 0)};
  }

  KOGRAD_FUNCTION TargetGrad grad_at_target(Total total, std::int64_t /*count*/, const Number x,
                                            const Number out_grad, Number& x_share) const {
    if (include_self) {
      total = combine(lift(x), total);
    }
    const TargetGrad target_grad{total.best, share_of(out_grad, max(total.ties, 1U))};
    x_share = include_self ? value_grad(target_grad, order_key(x)) : 0;
    return target_grad;
  }

  KOGRAD_FUNCTION static Number value_grad(const TargetGrad& target_grad, const OrderKey key) {
    return key == target_grad.winner ? target_grad.share : 0;
  }
};

/// The gradient of mul. The regime finds for each point the product of the other points.
template <class NumberType>
struct ProductGrad : Product<NumberType> {
  using Number = NumberType;
  using Total = typename Product<Number>::Total;

  struct TargetGrad {
    Total self;
    Number out_grad;
  };

  bool include_self;

  KOGRAD_FUNCTION TargetGrad grad_at_target(const Total total, std::int64_t /*count*/,
                                            const Number x, const Number out_grad,
                                            Number& x_share) const {
    x_share = include_self ? Product<Number>::value_grad(out_grad, total) : Number();
    return {include_self ? this->lift(x) : this->identity(), out_grad};
  }

  KOGRAD_FUNCTION Number value_grad(const TargetGrad& target_grad, const Total others) const {
    return Product<Number>::value_grad(target_grad.out_grad,
                                       this->combine(target_grad.self, others));
  }
};

}  // namespace kograd::impl::scatter
