/// \file
/// The gradient of one run, for a strip of the slice.
#pragma once

#include "scatter/gpu/run_worker.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

template <class Rule>
class RunSharer {
 public:
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;

  static constexpr int length = RunWorker<Rule>::length;

  KOGRAD_FUNCTION RunSharer(const RunPlan& plan, const Rule& rule, const RunWorker<Rule>& me,
                            const std::int64_t begin, const std::int64_t end)
      : plan_(plan), rule_(rule), me_(me), begin_(begin), end_(end) {}

  /// Turns `shares` from the elements of `out_grad` into those of `x_grad`. The verdict of a
  /// product does not depend on the points, so without `wants_x_grad` they are not read.
  KOGRAD_FUNCTION void judge(const Offsets<3>& target, Number (&shares)[length],
                             [[maybe_unused]] const bool wants_x_grad) {
    Total totals[length];
    me_.clear(totals);
    Number selves[length] = {};
    if constexpr (folds(needs<Rule>)) {
      if (needs<Rule> != Needs::other_values || wants_x_grad) {
        me_.fold(totals, begin_, end_, plan_.levels);
      }
      load(selves, plan_.tensors.x, me_.at_target(target, at_x),
           plan_.tensors.include_self ? me_.valid() : 0);
    }
    KOGRAD_UNROLL
    for (int k = 0; k < length; ++k) {
      verdicts_[k] = rule_.judge(totals[k], end_ - begin_, selves[k], shares[k], shares[k]);
    }
  }

  /// Writes `result` for some points of the run. \pre It has been judged, and is no assignment.
  KOGRAD_FUNCTION void share(const std::int64_t first, const std::int64_t stop) const {
    if constexpr (needs<Rule> == Needs::other_values) {
      KOGRAD_NO_UNROLL
      for (std::int64_t point = first; point < stop; point += max_factors) {
        share_factors(point, static_cast<int>(min<std::int64_t>(stop - point, max_factors)));
      }
    } else {
      me_.for_each_ordinal(first, stop, [&](const std::int64_t ordinal) {
        Number shares[length];
        if constexpr (needs<Rule> == Needs::ranks) {
          me_.load_values(shares, ordinal);
        }
        KOGRAD_UNROLL
        for (int k = 0; k < length; ++k) {
          if constexpr (needs<Rule> == Needs::ranks) {
            shares[k] = rule_.share(verdicts_[k], rule_.rank_of(shares[k]));
          } else {
            shares[k] = verdicts_[k].share;
          }
        }
        me_.write_result(shares, ordinal);
      });
    }
  }

 private:
  /// For so many points at a time, the products of those after them wait in local memory.
  static constexpr int max_factors = 32;

  KOGRAD_FUNCTION void share_factors(const std::int64_t first, const int count) const {
    Total totals[length];
    me_.clear(totals);
    KOGRAD_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      me_.fold(totals, side == 0 ? begin_ : first + count, side == 0 ? first : end_, plan_.levels);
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
        shares[k] = rule_.share(verdicts_[k], rule_.combine(totals[k], after[i][k]));
      }
      me_.append(totals, values);
      me_.write_result(shares, ordinal);
      ++i;
    });
  }

  const RunPlan& plan_;
  const Rule& rule_;
  const RunWorker<Rule>& me_;
  std::int64_t begin_, end_;
  typename Rule::Verdict verdicts_[length] = {};
};

}  // namespace kograd::impl::gpu
