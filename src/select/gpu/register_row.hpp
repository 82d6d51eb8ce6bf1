/// \file
/// A row held in the registers of a group: some lanes of a warp, or a team. Key i of a lane is step
/// `lane + i * width` of its warp's piece of the row.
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

/// The steps below `end` that this lane holds, if it has room for `Size`.
template <int Size, class Group>
KOGRAD_FUNCTION Batch lane_batch(const Group& group, const int end) {
  constexpr int width = Group::Lanes::width;
  const int first = group.warp() * width * Size + group.lanes().lane();
  const auto reach = static_cast<unsigned>(max(end - first + width - 1, 0));
  return {first, width, min(static_cast<int>(reach / width), int{Size})};
}

/// One bit for each of a lane's keys.
template <int Size>
using LaneMask = std::conditional_t<(Size <= 32), std::uint32_t, std::uint64_t>;

/// The keys i for which `test(i)` holds.
template <int Size, class Test>
KOGRAD_FUNCTION LaneMask<Size> mark_if(const Test& test) {
  static_assert(Size <= 64);
  // Several sums, so that an addition need not wait for the one before it.
  std::uint32_t parts[4] = {};
  KOGRAD_UNROLL
  for (int i = 0; i < Size; ++i) {
    count_if(test(i), parts[i / 32 * 2 + i % 2], 1U << (i % 32));
  }
  return static_cast<LaneMask<Size>>((std::uint64_t{parts[2] | parts[3]} << 32) | parts[0] |
                                     parts[1]);
}

/// Some steps of a row of `length` in registers, one bit for each key of the lane.
template <class Group, int Size>
class StepSet {
 public:
  using Mask = LaneMask<Size>;

  KOGRAD_FUNCTION StepSet(const Group& group, const int length, const Mask members)
      : group_(group), length_(length), members_(members) {}

  /// The least member that is not below `step`.
  KOGRAD_FUNCTION int first_from(const int step) const {
    const Mask rest = members_ & ~before(step);
    const int i = popcount(static_cast<Mask>(~rest & (rest - 1)));
    return group_.min(rest == 0 ? length_ : static_cast<int>(lane_batch<Size>(group_, 0).step(i)));
  }

  /// The member that has `rank` members before it.
  KOGRAD_FUNCTION int at(const int rank) const {
    if (!group_.any(rank > 0)) {
      return first_from(0);
    }
    int step = 0;
    KOGRAD_NO_UNROLL
    for (int bit = (1 << ceil_log2(length_)) / 2; bit > 0; bit /= 2) {
      step +=
          group_.sum(popcount(static_cast<Mask>(members_ & before(step + bit)))) <= rank ? bit : 0;
    }
    return step;
  }

 private:
  KOGRAD_FUNCTION Mask before(const int step) const {
    const int count = lane_batch<Size>(group_, step).count;
    return count < Size ? (Mask{1} << count) - 1 : ~Mask{0};
  }

  const Group& group_;
  int length_;
  Mask members_;
};

/// The positions of the `selected` keys, which have `ranks` in a stable sort of `keys`. For a row
/// that gives NaN they are `missing_key`. \pre NaNs are last.
template <class Group, class Key, int Size>
KOGRAD_FUNCTION Pair<std::int64_t> find_positions(const Group& group, const Key (&keys)[Size],
                                                  const int length, const MiddleRule& rule,
                                                  const bool undefined, const Pair<Key> selected,
                                                  const Pair<int> ranks) {
  const auto ties_of = [&](const Key key) {
    return StepSet<Group, Size>(group, length,
                                mark_if<Size>([&](const int i) { return keys[i] == key; }));
  };
  const int less =
      group.sum(popcount(mark_if<Size>([&](const int i) { return keys[i] < selected.lower; })));
  const int p = ties_of(selected.lower).at(undefined ? 0 : ranks.lower - less);
  const bool is_pair = !undefined && ranks.upper != ranks.lower;
  int q = p;
  if (group.any(is_pair)) {
    const int next =
        ties_of(selected.upper).first_from(selected.upper == selected.lower ? p + 1 : 0);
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
  MiddleRule rule;

  explicit RegisterRows(const SelectProblem& problem)
      : rows(problem.rows),
        reader{problem.x, KeyCodec<Key>(problem.type), walk_of(problem.elements(), element_x)},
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
      positions =
          find_positions(group, keys(), length(), rule, undefined, selected, rule.ranks(0, values));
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
