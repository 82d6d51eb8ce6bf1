/// \file
/// The gradient of one segment, for a strip of the slice.
#pragma once

#include "scatter/gpu/segment_worker.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

template <class Rule>
class SegmentGrad {
 public:
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;

  static constexpr int length = SegmentWorker<Rule>::length;

  KOGRAD_FUNCTION SegmentGrad(const SegmentParams& params, const Rule& rule,
                              const SegmentWorker<Rule>& me, const std::int64_t begin,
                              const std::int64_t end)
      : params_(params), rule_(rule), me_(me), begin_(begin), end_(end) {}

  /// Turns `shares` from the elements of `out_grad` into those of `x_grad`. The TargetGrad of a
  /// product does not depend on the points, so they are read only if `wants_x_grad`.
  KOGRAD_FUNCTION void grad_at_target(const Offsets<3>& target, Number (&shares)[length],
                                      [[maybe_unused]] const bool wants_x_grad) {
    Total totals[length];
    me_.clear(totals);
    Number selves[length] = {};
    if constexpr (folds(needs<Rule>)) {
      if (needs<Rule> != Needs::other_values || wants_x_grad) {
        me_.fold(totals, begin_, end_, params_.levels);
      }
      load(selves, params_.tensors.x, me_.at_target(target, at_x),
           params_.tensors.include_self ? me_.valid() : 0);
    }
    KOGRAD_UNROLL
    for (int k = 0; k < length; ++k) {
      target_grads_[k] =
          rule_.grad_at_target(totals[k], end_ - begin_, selves[k], shares[k], shares[k]);
    }
  }

  /// Writes `result` for some points of the segment. \pre `grad_at_target` has run, and the
  /// reduction is not assign.
  KOGRAD_FUNCTION void write_value_grads(const std::int64_t first, const std::int64_t stop) const {
    if constexpr (needs<Rule> == Needs::other_values) {
      KOGRAD_NO_UNROLL
      for (std::int64_t point = first; point < stop; point += max_factors) {
        write_product_grads(point, static_cast<int>(min<std::int64_t>(stop - point, max_factors)));
      }
    } else {
      me_.for_each_ordinal(first, stop, [&](const std::int64_t ordinal) {
        Number shares[length];
        if constexpr (needs<Rule> == Needs::order_keys) {
          me_.load_values(shares, ordinal);
        }
        KOGRAD_UNROLL
        for (int k = 0; k < length; ++k) {
          if constexpr (needs<Rule> == Needs::order_keys) {
            shares[k] = rule_.value_grad(target_grads_[k], rule_.order_key(shares[k]));
          } else {
            shares[k] = target_grads_[k].share;
          }
        }
        me_.write_result(shares, ordinal);
      });
    }
  }

 private:
  /// The gradient of a product takes this many points at a time, and keeps their suffix products in
  /// local memory.
  static constexpr int max_factors = 32;

  KOGRAD_FUNCTION void write_product_grads(const std::int64_t first, const int count) const {
    Total totals[length];
    me_.clear(totals);
    KOGRAD_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      me_.fold(totals, side == 0 ? begin_ : first + count, side == 0 ? first : end_,
               params_.levels);
    }
    Total after[max_factors][length];
    Number values[length];
    KOGRAD_NO_UNROLL
    for (int i = count - 1; i >= 0; --i) {
      me_.load_values(values, me_.ordinal_of(first + i));
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        after[i][k] = totals[k];
      }
      me_.append(totals, values);
    }
    me_.clear(totals);
    int i = 0;
    me_.for_each_ordinal(first, first + count, [&](const std::int64_t ordinal) {
      me_.load_values(values, ordinal);
      Number shares[length];
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        shares[k] = rule_.value_grad(target_grads_[k], rule_.combine(totals[k], after[i][k]));
      }
      me_.append(totals, values);
      me_.write_result(shares, ordinal);
      ++i;
    });
  }

  const SegmentParams& params_;
  const Rule& rule_;
  const SegmentWorker<Rule>& me_;
  std::int64_t begin_, end_;
  typename Rule::TargetGrad target_grads_[length] = {};
};

}  // namespace kograd::impl::scatter::gpu
