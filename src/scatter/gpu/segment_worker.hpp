/// \file
/// One thread's part of the segmented reduce. It finds the ends of a segment by galloping search in
/// the sorted keys, and reduces its values.
#pragma once

#include "scatter/gpu/segment_params.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter::gpu {

KOGRAD_FUNCTION bool ends_segment(const SegmentParams& params, const std::int64_t point) {
  return point + 1 == params.size ||
         number_at(params.keys, point + 1) != number_at(params.keys, point);
}

/// Whether `other` is a point, and in the segment of `point`.
KOGRAD_FUNCTION bool are_in_one_segment(const SegmentParams& params, const std::int64_t point,
                                        const std::int64_t other) {
  return other >= 0 && other < params.size &&
         number_at(params.keys, other) == number_at(params.keys, point);
}

/// How many points of its segment lie beyond `point`, going by `direction`, which is 1 or -1.
KOGRAD_FUNCTION std::int64_t rest_of_segment(const SegmentParams& params, const std::int64_t point,
                                             const int direction) {
  const std::int64_t key = number_at(params.keys, point);
  const std::int64_t room = direction > 0 ? params.size - 1 - point : point;
  const auto differs = [&](const std::int64_t distance) {
    return number_at(params.keys, point + direction * distance) != key;
  };
  std::int64_t reach = 1;
  while (reach <= room && !differs(reach)) {
    reach *= 2;
  }
  return first_where(reach / 2 + 1, min(reach, room + 1), differs) - 1;
}

template <class Rule>
class SegmentWorker {
 public:
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;

  static constexpr int length = strip_length(sizes_of<Rule>);

  KOGRAD_FUNCTION SegmentWorker(const SegmentParams& params, const Rule& rule, const Items& items,
                                const std::int64_t thread)
      : params_(params), rule_(rule) {
    const std::int64_t outer = items.lanes.quotient(thread);
    const std::int64_t bundle = items.count.quotient(outer);
    item_ = outer - bundle * items.count.value();
    strip_ = params.strips[thread - (outer - bundle) * items.lanes.value()];
    in_slice_ = params.slice(strip_.step);
    is_idle_ = strip_.valid == 0 || params.tensors.guard.halts();
  }

  KOGRAD_FUNCTION bool is_idle() const { return is_idle_; }
  KOGRAD_FUNCTION std::int64_t item() const { return item_; }
  KOGRAD_FUNCTION unsigned valid() const { return strip_.valid; }

  KOGRAD_FUNCTION Spaced at_target(const Offsets<3>& target, const int operand) const {
    return strip_.places(params_.slice, operand, target[operand] + in_slice_[operand]);
  }

  KOGRAD_FUNCTION std::int64_t ordinal_of(const std::int64_t point) const {
    return number_at(params_.ordinals, point);
  }

  /// Each ordinal is loaded a step ahead, so that a step waits for memory only once.
  /// \pre point < end
  template <class Visit>
  KOGRAD_FUNCTION void for_each_ordinal(const std::int64_t point, const std::int64_t end,
                                        const Visit& visit) const {
    std::byte* address = params_.ordinals.bytes + point * params_.ordinals.size;
    std::int64_t ordinal = ordinal_of(point);
    KOGRAD_NO_UNROLL
    for (auto left = static_cast<int>(end - point); left > 0; --left) {
      address += left > 1 ? params_.ordinals.size : 0;
      const std::int64_t next = number_in(address, params_.ordinals.size);
      visit(ordinal);
      ordinal = next;
    }
  }

  KOGRAD_FUNCTION void load_values(Number (&values)[length], const std::int64_t ordinal) const {
    load(values, params_.tensors.value, at_ordinal(ordinal, at_value), valid());
  }

  KOGRAD_FUNCTION void write_result(Number (&shares)[length], const std::int64_t ordinal) const {
    store_or_add(shares, params_.tensors.result, at_ordinal(ordinal, at_result), valid());
  }

  /// This thread's totals of a block. \pre level >= 1
  KOGRAD_FUNCTION Total& partial_total(const int level, const std::int64_t block,
                                       const int k) const {
    return reinterpret_cast<Total*>(
        params_.partial_totals[level - 1])[block * params_.slice.size + strip_.step +
                                           std::int64_t{k} * strip_.spacing];
  }

  KOGRAD_FUNCTION void clear(Total (&totals)[length]) const {
    KOGRAD_UNROLL
    for (Total& total : totals) {
      total = rule_.identity();
    }
  }

  /// Appends some points of one segment to `totals`, using the first `levels` levels of partial
  /// totals.
  KOGRAD_FUNCTION void fold(Total (&totals)[length], const std::int64_t point,
                            const std::int64_t end, int levels) const {
    levels = end - point > params_.max_short_segment() ? levels : 0;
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
    const std::int64_t in_block = (std::int64_t{1} << params_.block_bits) - 1;
    while (point < end) {
      int level = 0;
      while (level < levels && ((point >> (level * params_.block_bits)) & in_block) == 0 &&
             (end - point) >> (level * params_.block_bits) > in_block) {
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
          extend(totals[k], partial_total(level, point >> (level * params_.block_bits), k));
        }
      }
      point += std::int64_t{1} << (level * params_.block_bits);
    }
  }

  KOGRAD_FUNCTION Spaced at_ordinal(const std::int64_t ordinal, const int operand) const {
    const int of_slice = SegmentParams::slice_points + operand;
    const std::int64_t offset = params_.points.rank == 1
                                    ? ordinal * params_.points.run_stride(operand)
                                    : params_.points.offset(ordinal, operand);
    return strip_.places(params_.slice, of_slice, offset + in_slice_[of_slice]);
  }

  const SegmentParams& params_;
  const Rule& rule_;
  std::int64_t item_;
  Strip strip_;
  Offsets<5> in_slice_;
  bool is_idle_;
};

}  // namespace kograd::impl::scatter::gpu
