/// \file
/// Selection in a row whose lanes have each sorted their keys into scratch.
///
/// A *cut* parts every lane's list at one key, so a binary search counts the row against a pivot.
/// The lanes are like samples of the row, so the mean of their own quantiles is a pivot that
/// usually misses the rank by a few keys. From there the lists are merged, one key at a time.
#pragma once

#include "primitives/lane_group.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl {

/// The scratch of a lane with `size` keys. A sentinel stands at each end of its list.
constexpr int sorted_lane_keys(const int size) { return size + 2; }

template <class Warp, int Lanes, class Key, int Size>
class SortedLanes {
 public:
  /// `tile` is the scratch of the warp. Lists are interleaved, so each lane keeps to its own bank.
  KOGRAD_FUNCTION SortedLanes(const int warp_lane, const KeyCodec<Key>& codec, Key* const tile)
      : group_(warp_lane),
        codec_(codec),
        list_(tile + gap + warp_lane),
        members_((~0U >> (32 - Lanes)) << (warp_lane & -Lanes)) {}

  /// Takes this lane's sorted keys, `count` of them neither padding nor dropped. NaNs may be at
  /// either end.
  KOGRAD_FUNCTION void store(const Key (&keys)[Size], const int count) {
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      list_[i * gap] = keys[i];
    }
    if constexpr (Lanes > 1) {
      list_[-gap] = least_key<Key>();
      list_[Size * gap] = missing_key<Key>();
    }
    first_ = {0, 0};
    if (group_.any(keys[0] < codec_.least)) {
      first_ = cut_after(codec_.least - 1);
    }
    const bool has_nans = is_floating(codec_.type) && at(max(count - 1, 0)) > codec_.greatest;
    end_ = group_.any(has_nans) ? cut_after(codec_.greatest) : Cut{count, group_.sum(count)};
  }

  KOGRAD_FUNCTION int values() const { return end_.row - first_.row; }

  /// The keys of two ranks among the values. A row that is not `wanted` may ask for any.
  KOGRAD_FUNCTION Pair<Key> select(const Pair<int> among_values, const bool wanted) const {
    const Pair<int> ranks =
        wanted ? Pair<int>{first_.row + among_values.lower, first_.row + among_values.upper}
               : Pair<int>{0, 0};
    if constexpr (Lanes == 1) {
      return {at(ranks.lower), at(ranks.upper)};
    } else {
      bool are_ties = false;
      const Cut cut = cut_near(ranks, wanted, are_ties);
      // Among many ties, the key before the cut is that of both ranks.
      const bool stays = are_ties || !wanted;
      return merge_from(cut, stays ? Pair<int>{cut.row - 1, cut.row - 1} : ranks);
    }
  }

 private:
  static constexpr int gap = Warp::width;

  /// A cut cannot be aimed much finer than one key in each lane, and costs about six merged keys.
  static constexpr int max_merged = Lanes < 6 ? 6 : Lanes;

  /// Aimed cuts before every second one halves the range of keys, which bounds their number.
  static constexpr int trusted_cuts = 4;

  struct Cut {
    int lane;  ///< The keys before it in this lane.
    int row;   ///< In all lanes.
  };

  KOGRAD_FUNCTION Key at(const int i) const { return list_[i * gap]; }

  KOGRAD_FUNCTION Cut cut_after(const Key pivot) const {
    constexpr int span = Size >= 64 ? 64 : (Size >= 32 ? 32 : (Size >= 16 ? 16 : 8));
    static_assert(span <= Size && Size < 2 * span);
    int before = at(Size - span) <= pivot ? (Size - span + 1) * gap : 0;
    KOGRAD_UNROLL
    for (int step = span / 2; step > 0; step /= 2) {
      count_if(list_[before + (step - 1) * gap] <= pivot, before, step * gap);
    }
    const auto lane = static_cast<int>(static_cast<unsigned>(before) / gap);
    return {lane, group_.sum(lane)};
  }

  /// A cut at most `max_merged` keys from the ranks; or else the one after the ties of the lower.
  KOGRAD_FUNCTION Cut cut_near(const Pair<int> ranks, const bool wanted, bool& are_ties) const {
    const auto is_far = [&](const Cut& cut) {
      return static_cast<unsigned>(cut.row - ranks.upper + max_merged) > 2 * max_merged;
    };
    Cut low = first_;
    Cut high = end_;
    Pair<Key> ends{codec_.least, codec_.greatest};
    Cut near = ranks.upper - low.row <= high.row - ranks.upper ? low : high;
    bool is_open = wanted && is_far(near);
    for (int cuts = 0; group_.any(is_open); ++cuts) {
      const Key pivot = cuts >= trusted_cuts && cuts % 2 == 0
                            ? step_up(ends.lower, distance(ends.lower, ends.upper) / 2)
                            : aim(ranks.lower, low, high, ends);
      const Cut cut = cut_after(pivot);
      if (is_open) {
        near = cut;
        low = cut.row <= ranks.lower ? cut : low;
        high = cut.row <= ranks.lower ? high : cut;
        is_open = is_far(cut);
      }
      if (!group_.any(is_open)) {
        break;
      }
      const bool has_keys = low.lane < high.lane;
      const Pair<Key> around{group_.min(has_keys ? at(low.lane) : missing_key<Key>()),
                             group_.max(has_keys ? at(high.lane - 1) : least_key<Key>())};
      if (is_open && around.lower == around.upper) {
        near = high;
        are_ties = ranks.upper < high.row;
        is_open = false;
      }
      ends = is_open ? around : ends;
    }
    return near;
  }

  /// The mean of the keys that have the place of `rank` in each lane's part between the cuts. It
  /// is at least the lower of `ends` and below the upper, so its cut parts them.
  KOGRAD_FUNCTION Key aim(const int rank, const Cut low, const Cut high,
                          const Pair<Key> ends) const {
    const int part = high.lane - low.lane;
    const float share = fast_divide(1, max(high.row - low.row, 1));
    const float fraction = (static_cast<float>(rank - low.row) + 0.5F) * share;
    // The thirds suit most distributions. Each lane rounds at another point, or all would err
    // alike.
    const float rounding = (static_cast<float>(group_.lane()) + 0.5F) / Lanes - 2.0F / 3;
    const auto place =
        static_cast<int>(fraction * (static_cast<float>(part) + 1.0F / 3) + rounding);
    const Key key = at(low.lane + max(min(place, part - 1), 0));

    const Key origin = clamp<Key>(0, ends.lower, ends.upper);
    Real<Key> mean = codec_.gauge(key, origin) * (static_cast<float>(part) * share);
    KOGRAD_UNROLL
    for (int bits = Lanes / 2; bits > 0; bits /= 2) {
      mean += group_.from_partner(mean, bits);
    }
    // A fused multiply-add may have left the lanes with different roundings.
    return clamp<Key>(codec_.from_gauge(group_.from_lane(mean, 0), origin), ends.lower,
                      ends.upper - 1);
  }

  /// Merges the lists from `cut` to the ranks. Downward is upward with the keys inverted.
  KOGRAD_FUNCTION Pair<Key> merge_from(const Cut cut, const Pair<int> ranks) const {
    const bool upward = cut.row <= ranks.upper;
    const Key flip = upward ? 0 : -1;
    const int step = upward ? gap : -gap;
    const Key* head = list_ + (upward ? cut.lane : cut.lane - 1) * gap;
    int to_pass = upward ? ranks.upper - cut.row : cut.row - 1 - ranks.lower;
    Key passed = group_.max(head[-step] ^ flip);
    Key mine = *head ^ flip;
    Key next = 0;
    for (bool passes = true; group_.any(passes);) {
      next = group_.min(mine);
      const int ties = popcount(Warp::ballot(mine == next) & members_);
      passes = (ties <= to_pass) & (next != missing_key<Key>());
      if (passes) {
        passed = next;
        to_pass -= ties;
      }
      if (passes & (mine == next)) {
        head += step;
        mine = *head ^ flip;
      }
    }
    const Key far = next ^ flip;
    const Key near = to_pass > 0 || ranks.lower == ranks.upper ? far : passed ^ flip;
    return upward ? Pair<Key>{near, far} : Pair<Key>{far, near};
  }

  LaneGroup<Warp, Lanes> group_;
  const KeyCodec<Key>& codec_;
  Key* list_;
  std::uint32_t members_;  // The lanes of the warp that share this row.
  Cut first_{};            // Before the values.
  Cut end_{};              // After them.
};

}  // namespace kograd::impl
