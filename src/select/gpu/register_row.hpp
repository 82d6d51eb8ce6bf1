/// \file
/// A row held in the registers of a lane group: key i of a lane is step `lane + i * width`.
#pragma once

#include "primitives/lane_group.hpp"
#include "select/gpu/load.hpp"
#include "select/network.hpp"
#include "select/result.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

template <class Key>
KOGRAD_FUNCTION void order(Key& low, Key& high) {
  const Key least = min(low, high);
  high = max(low, high);
  low = least;
}

template <class Key, int Size>
KOGRAD_FUNCTION void sort_lane(Key (&keys)[Size]) {
  sort_network<Size>([&](const int i, const int j) { order(keys[i], keys[j]); });
}

/// Bitonic sort. Afterwards key i of a lane has rank `lane * Size + i`; `Size` is a power of two.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION void sort_group(const Group& group, Key (&keys)[Size]) {
  sort_lane(keys);
  KOGRAD_UNROLL
  for (int lanes = 2; lanes <= Group::width; lanes *= 2) {
    KOGRAD_UNROLL
    for (int gap = lanes / 2; gap > 0; gap /= 2) {
      // The first step of a merge mirrors, so that all runs can ascend.
      const bool mirrors = gap == lanes / 2;
      const bool keeps_less = (group.lane() & gap) == 0;
      Key others[Size];
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        others[i] = group.from_partner(keys[mirrors ? Size - 1 - i : i], mirrors ? lanes - 1 : gap);
      }
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        keys[i] = keeps_less ? min(keys[i], others[i]) : max(keys[i], others[i]);
      }
    }
    KOGRAD_UNROLL
    for (int gap = Size / 2; gap > 0; gap /= 2) {
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        if ((i & gap) == 0) {
          order(keys[i], keys[i + gap]);
        }
      }
    }
  }
}

/// The steps of a row of `length` that this lane holds.
template <class Group>
KOGRAD_FUNCTION Batch lane_batch(const Group& group, const int length) {
  return {group.lane(), Group::width,
          static_cast<int>(static_cast<unsigned>(length - group.lane() + Group::width - 1) /
                           Group::width)};
}

/// Some steps of a row in registers, one bit for each key of the lane.
template <class Group, int Size>
class StepSet {
 public:
  KOGRAD_FUNCTION explicit StepSet(const Group& group) : group_(group) {}

  KOGRAD_FUNCTION void add_if(const bool member, const int i) {
    count_if(member, halves_[i / 32], 1U << (i % 32));
  }

  /// The least member that is not below `step`.
  KOGRAD_FUNCTION int first_from(const int step) const {
    const Mask rest = bits() & ~before(step);
    const int i = popcount(static_cast<Mask>(~rest & (rest - 1)));
    return group_.min(i * Group::width + group_.lane());
  }

  /// The member that has `rank` members before it.
  KOGRAD_FUNCTION int at(const int rank) const {
    if (!group_.any(rank > 0)) {
      return first_from(0);
    }
    int step = 0;
    KOGRAD_NO_UNROLL
    for (int bit = mask_bits * Group::width / 2; bit > 0; bit /= 2) {
      step +=
          group_.sum(popcount(static_cast<Mask>(bits() & before(step + bit)))) <= rank ? bit : 0;
    }
    return step;
  }

 private:
  static_assert(Size <= 64);
  using Mask = std::conditional_t<(Size <= 32), std::uint32_t, std::uint64_t>;
  static constexpr int mask_bits = 8 * sizeof(Mask);

  KOGRAD_FUNCTION Mask bits() const {
    return static_cast<Mask>((std::uint64_t{halves_[1]} << 32) | halves_[0]);
  }

  KOGRAD_FUNCTION Mask before(const int step) const {
    const int count = lane_batch(group_, step).count;
    return count < mask_bits ? (Mask{1} << count) - 1 : ~Mask{0};
  }

  const Group& group_;
  std::uint32_t halves_[2] = {};
};

/// The positions of the `selected` keys, which have `ranks` in a stable sort of `keys`. For a row
/// that gives NaN they are `missing_key`. \pre NaNs are last.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION Pair<std::int64_t> find_positions(const Group& group, const Key (&keys)[Size],
                                                  const RankRule& rule, const bool undefined,
                                                  const Pair<Key> selected, const Pair<int> ranks) {
  StepSet<Group, Size> lower_ties(group);
  StepSet<Group, Size> upper_ties(group);
  int less = 0;
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    count_if(keys[i] < selected.lower, less);
    lower_ties.add_if(keys[i] == selected.lower, i);
  }
  less = group.sum(less);
  const int p = lower_ties.at(undefined ? 0 : ranks.lower - less);
  const bool is_pair = !undefined && ranks.upper != ranks.lower;
  int q = p;
  if (group.any(is_pair)) {
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      upper_ties.add_if(keys[i] == selected.upper, i);
    }
    const int next = upper_ties.first_from(selected.upper == selected.lower ? p + 1 : 0);
    q = is_pair ? next : p;
  }
  return undefined && rule.skip_nan ? Pair<std::int64_t>{-1, -1} : Pair<std::int64_t>{p, q};
}

/// What the kernels that give a row to a lane group share.
template <class Key>
struct RegisterRows {
  RowWalk rows;
  RowReader<Key> reader;
  ResultWriter<Key> result;
  RankRule rule;

  explicit RegisterRows(const SelectProblem& problem)
      : rows(problem.rows),
        reader{problem.x, KeyCodec<Key>(problem.type), problem.elements()},
        result(problem),
        rule(problem.rule) {}

  KOGRAD_FUNCTION int length() const { return static_cast<int>(reader.length()); }

  /// Groups past the last row repeat it, as their warp needs them, and write nothing.
  KOGRAD_FUNCTION RowOffsets row_or_last(const std::int64_t number) const {
    return rows(min(number, rows.size - 1));
  }

  /// Writes a row that has `values` values. `keys()` returns the lane's keys with NaNs last, and is
  /// called only for positions.
  template <class Group, class Keys>
  KOGRAD_FUNCTION void write(const Group& group, const std::int64_t number, const int values,
                             Pair<Key> selected, const Keys& keys) const {
    const bool undefined = rule.is_undefined(values, length());
    if (undefined) {
      selected = {missing_key<Key>(), missing_key<Key>()};
    }
    Pair<std::int64_t> positions{};
    if (result.wants_positions()) {
      positions = find_positions(group, keys(), rule, undefined, selected, rule.ranks(values));
    }
    if (group.leads() && number < rows.size) {
      const RowOffsets row = rows(number);
      result.write_value(row, selected);
      if (result.wants_positions()) {
        result.write_positions(row, positions);
      }
    }
  }
};

/// Calls `visit(Shape())` for the first of `Shapes` that holds a row of `length`.
template <class... Shapes, class Visit>
void with_first_fit(const std::int64_t length, const Visit& visit) {
  (void)((length <= Shapes::lanes * Shapes::size && (visit(Shapes()), true)) || ...);
}

/// `Lanes` lanes of `Size` keys.
template <int Lanes, int Size>
struct RegisterShape {
  static constexpr int lanes = Lanes;
  static constexpr int size = Size;
};

}  // namespace kograd::impl
