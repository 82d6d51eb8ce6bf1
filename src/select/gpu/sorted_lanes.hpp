/// \file
/// Multisequence selection: finds a rank in the union of sorted lists, one for each lane, in shared
/// memory.
///
/// A *cut* splits every list at one pivot, by a binary search in each lane, and so counts the row
/// against that pivot. Each list is like a sample of the row. The mean of the lists' own quantiles
/// is therefore a pivot that usually misses the rank by only a few keys. From that cut the lists
/// are merged, one key at a time, until the rank is reached.
#pragma once

#include "primitives/lane_group.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The keys of shared memory that a lane with `size` keys needs: its list has a sentinel at each
/// end.
constexpr int sorted_lane_keys(const int size) { return size + 2; }

template <class Warp, int Width, class Key, int Size>
class SortedLanes {
 public:
  /// `tile` is the shared memory of the warp. The lists are interleaved, so each lane uses only its
  /// own bank.
  KOGRAD_FUNCTION SortedLanes(const int warp_lane, const KeyCodec<Key>& codec, Key* const tile)
      : group_(warp_lane),
        codec_(codec),
        list_(tile + gap + warp_lane),
        members_((~0U >> (32 - Width)) << (warp_lane & -Width)) {}

  /// Stores this lane's sorted keys, `count` of which are neither padding nor dropped. NaNs may be
  /// at either end.
  KOGRAD_FUNCTION void store(const Key (&keys)[Size], const int count) {
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      list_[i * gap] = keys[i];
    }
    if constexpr (Width > 1) {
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

  /// The keys of two ranks among the values. If the row is not `wanted`, the ranks may be anything.
  KOGRAD_FUNCTION Pair<Key> select(const Pair<int> among_values, const bool wanted) const {
    const Pair<int> ranks =
        wanted ? Pair<int>{first_.row + among_values.lower, first_.row + among_values.upper}
               : Pair<int>{0, 0};
    if constexpr (Width == 1) {
      return {at(ranks.lower), at(ranks.upper)};
    } else {
      bool are_ties = false;
      const Cut cut = cut_near(ranks, wanted, are_ties);
      // Inside a long run of ties, the key just before the cut is that of both ranks.
      const bool stays = are_ties || !wanted;
      return merge_from(cut, stays ? Pair<int>{cut.row - 1, cut.row - 1} : ranks);
    }
  }

 private:
  static constexpr int gap = Warp::width;

  /// The most keys that are merged. A cut is not much more accurate than one key in each lane, and
  /// costs about as much as merging six keys.
  static constexpr int max_merged = Width < 6 ? 6 : Width;

  /// After this many cuts, every second pivot halves the range of keys, which bounds their number.
  static constexpr int estimated_cuts = 4;

  struct Cut {
    int lane;  ///< The number of keys before the cut in this lane.
    int row;   ///< The same in all lanes together.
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

  /// Finds a cut at most `max_merged` keys from the ranks. If ties prevent that, it returns the cut
  /// after the ties of the lower rank.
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
      const Key pivot = cuts >= estimated_cuts && cuts % 2 == 0
                            ? step_up(ends.lower, distance(ends.lower, ends.upper) / 2)
                            : choose_pivot(ranks.lower, low, high, ends);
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

  /// Estimates the key of `rank`. Each lane takes the key at the same fraction of its part between
  /// the two cuts, and the pivot is their weighted mean. It is at least the lower of `ends` and
  /// less than the upper, so its cut separates them.
  KOGRAD_FUNCTION Key choose_pivot(const int rank, const Cut low, const Cut high,
                                   const Pair<Key> ends) const {
    const int part = high.lane - low.lane;
    const float share = fast_divide(1, max(high.row - low.row, 1));
    const float fraction = (static_cast<float>(rank - low.row) + 0.5F) * share;
    // The offsets of a third suit most distributions. Each lane rounds at a different point, or all
    // would err in the same direction.
    const float rounding = (static_cast<float>(group_.lane()) + 0.5F) / Width - 2.0F / 3;
    const auto place =
        static_cast<int>(fraction * (static_cast<float>(part) + 1.0F / 3) + rounding);
    const Key key = at(low.lane + max(min(place, part - 1), 0));

    const Key origin = clamp<Key>(0, ends.lower, ends.upper);
    Real<Key> mean = codec_.to_linear(key, origin) * (static_cast<float>(part) * share);
    KOGRAD_UNROLL
    for (int bits = Width / 2; bits > 0; bits /= 2) {
      mean += group_.from_partner(mean, bits);
    }
    // A fused multiply-add may have left the lanes with different roundings.
    return clamp<Key>(codec_.from_linear(group_.from_lane(mean, 0), origin), ends.lower,
                      ends.upper - 1);
  }

  /// Merges the lists from `cut` until it reaches the ranks. To go downward, it merges upward with
  /// the keys inverted.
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

  LaneGroup<Warp, Width> group_;
  const KeyCodec<Key>& codec_;
  Key* list_;
  std::uint32_t members_;  // The lanes of the warp that share this row.
  Cut first_{};            // The cut before the values.
  Cut end_{};              // The cut after them.
};

}  // namespace kograd::impl::select::gpu
