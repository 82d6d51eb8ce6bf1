/// \file
/// What a thread can do with the sorted points: find runs, and fold them.
#pragma once

#include "scatter/gpu/run_plan.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::gpu {

KOGRAD_FUNCTION std::int64_t number_in(std::byte* const address, const int size) {
  return size == 8 ? element_at<std::int64_t>(address) : element_at<std::int32_t>(address);
}

/// Element `i` of the keys, the ordinals or the ends.
KOGRAD_FUNCTION std::int64_t number_at(const Data& numbers, const std::int64_t i) {
  return number_in(numbers.bytes + i * numbers.size, numbers.size);
}

KOGRAD_FUNCTION bool ends_run(const RunPlan& plan, const std::int64_t point) {
  return point + 1 == plan.size || number_at(plan.keys, point + 1) != number_at(plan.keys, point);
}

/// Whether `other` is a point, and in the run of `point`.
KOGRAD_FUNCTION bool share_a_run(const RunPlan& plan, const std::int64_t point,
                                 const std::int64_t other) {
  return other >= 0 && other < plan.size &&
         number_at(plan.keys, other) == number_at(plan.keys, point);
}

/// How many points of its run lie beyond `point`, going by `direction`, which is 1 or -1.
KOGRAD_FUNCTION std::int64_t rest_of_run(const RunPlan& plan, const std::int64_t point,
                                         const int direction) {
  const std::int64_t key = number_at(plan.keys, point);
  const std::int64_t room = direction > 0 ? plan.size - 1 - point : point;
  const auto differs = [&](const std::int64_t distance) {
    return number_at(plan.keys, point + direction * distance) != key;
  };
  std::int64_t reach = 1;
  while (reach <= room && !differs(reach)) {
    reach *= 2;
  }
  return first_where(reach / 2 + 1, min(reach, room + 1), differs) - 1;
}

template <class Rule>
class RunWorker {
 public:
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;

  static constexpr int length = strip_length(sizes_of<Rule>);

  KOGRAD_FUNCTION RunWorker(const RunPlan& plan, const Rule& rule, const Items& items,
                            const std::int64_t thread)
      : plan_(plan), rule_(rule) {
    const std::int64_t outer = items.lanes.quotient(thread);
    const std::int64_t bundle = items.count.quotient(outer);
    item_ = outer - bundle * items.count.value();
    strip_ = plan.strips[thread - (outer - bundle) * items.lanes.value()];
    in_slice_ = plan.slice(strip_.step);
    is_idle_ = strip_.valid == 0 || plan.tensors.guard.halts();
  }

  KOGRAD_FUNCTION bool is_idle() const { return is_idle_; }
  KOGRAD_FUNCTION std::int64_t item() const { return item_; }
  KOGRAD_FUNCTION unsigned valid() const { return strip_.valid; }

  KOGRAD_FUNCTION Spaced at_target(const Offsets<3>& target, const int operand) const {
    return strip_.places(plan_.slice, operand, target[operand] + in_slice_[operand]);
  }

  KOGRAD_FUNCTION std::int64_t ordinal_of(const std::int64_t point) const {
    return number_at(plan_.ordinals, point);
  }

  /// Each ordinal is loaded a step ahead, so that a step waits for memory only once.
  /// \pre point < end
  template <class Visit>
  KOGRAD_FUNCTION void for_each_ordinal(const std::int64_t point, const std::int64_t end,
                                        const Visit& visit) const {
    std::byte* address = plan_.ordinals.bytes + point * plan_.ordinals.size;
    std::int64_t ordinal = ordinal_of(point);
    KOGRAD_NO_UNROLL
    for (auto left = static_cast<int>(end - point); left > 0; --left) {
      address += left > 1 ? plan_.ordinals.size : 0;
      const std::int64_t next = number_in(address, plan_.ordinals.size);
      visit(ordinal);
      ordinal = next;
    }
  }

  KOGRAD_FUNCTION void load_values(Number (&values)[length], const std::int64_t ordinal) const {
    load(values, plan_.tensors.value, at_ordinal(ordinal, at_value), valid());
  }

  KOGRAD_FUNCTION void write_result(Number (&shares)[length], const std::int64_t ordinal) const {
    store_or_add(shares, plan_.tensors.result, at_ordinal(ordinal, at_result), valid());
  }

  /// This thread's totals of a block. \pre level >= 1
  KOGRAD_FUNCTION Total& summary(const int level, const std::int64_t block, const int k) const {
    return reinterpret_cast<Total*>(
        plan_.summaries[level - 1])[block * plan_.slice.size + strip_.step +
                                    std::int64_t{k} * strip_.spacing];
  }

  KOGRAD_FUNCTION void clear(Total (&totals)[length]) const {
    KOGRAD_UNROLL
    for (Total& total : totals) {
      total = rule_.identity();
    }
  }

  /// Appends some points of one run to `totals`, with the help of the first `levels` levels.
  KOGRAD_FUNCTION void fold(Total (&totals)[length], const std::int64_t point,
                            const std::int64_t end, int levels) const {
    levels = end - point > plan_.longest_plain_run() ? levels : 0;
    if constexpr (std::is_same_v<Total, LongChainTotal<Rule>>) {
      fold_in_chain(totals, point, end, levels);
    } else if (levels == 0) {
      fold_in_chain(totals, point, end, 0);
    } else {
      LongChainTotal<Rule> chains[length];
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        chains[k] = totals[k];
      }
      fold_in_chain(chains, point, end, levels);
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        totals[k] = static_cast<Total>(chains[k]);
      }
    }
  }

  /// `Chain` is Total or LongChainTotal.
  template <class Chain>
  KOGRAD_FUNCTION void append(Chain (&totals)[length], const Number (&values)[length]) const {
    KOGRAD_UNROLL
    for (int k = 0; k < length; ++k) {
      extend(totals[k], rule_.lift(values[k]));
    }
  }

 private:
  template <class Chain>
  KOGRAD_FUNCTION void extend(Chain& chain, const Total& later) const {
    if constexpr (std::is_same_v<Chain, Total>) {
      chain = rule_.combine(chain, later);
    } else {
      chain = for_long_chains(rule_).combine(chain, later);
    }
  }

  template <class Chain>
  KOGRAD_FUNCTION void fold_in_chain(Chain (&totals)[length], std::int64_t point,
                                     const std::int64_t end, const int levels) const {
    const std::int64_t in_block = (std::int64_t{1} << plan_.summary_bits) - 1;
    while (point < end) {
      int level = 0;
      while (level < levels && ((point >> (level * plan_.summary_bits)) & in_block) == 0 &&
             (end - point) >> (level * plan_.summary_bits) > in_block) {
        ++level;
      }
      if (level == 0) {
        const std::int64_t stop = levels == 0 ? end : min((point | in_block) + 1, end);
        for_each_ordinal(point, stop, [&](const std::int64_t ordinal) {
          Number values[length];
          load_values(values, ordinal);
          append(totals, values);
        });
        point = stop;
        continue;
      }
      KOGRAD_UNROLL
      for (int k = 0; k < length; ++k) {
        if (has(valid(), k)) {
          extend(totals[k], summary(level, point >> (level * plan_.summary_bits), k));
        }
      }
      point += std::int64_t{1} << (level * plan_.summary_bits);
    }
  }

  KOGRAD_FUNCTION Spaced at_ordinal(const std::int64_t ordinal, const int operand) const {
    const int of_slice = RunPlan::slice_points + operand;
    const std::int64_t offset = plan_.points.rank == 1 ? ordinal * plan_.points.run_stride(operand)
                                                       : plan_.points.offset(ordinal, operand);
    return strip_.places(plan_.slice, of_slice, offset + in_slice_[of_slice]);
  }

  const RunPlan& plan_;
  const Rule& rule_;
  std::int64_t item_;
  Strip strip_;
  Offsets<5> in_slice_;
  bool is_idle_;
};

}  // namespace kograd::impl::gpu
