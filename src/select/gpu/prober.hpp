/// \file
/// Selection in a row that a team holds in registers. A *probe* counts the keys up to a pivot, and
/// moves nothing. A few probes, aimed by a sorted sample and then by interpolation, leave so few
/// candidates that they are compacted and sorted.
#pragma once

#include "primitives/team_group.hpp"
#include "select/gpu/register_row.hpp"

namespace kograd::impl {

inline constexpr int log2_probe_samples = 5;
inline constexpr int probe_samples = 1 << log2_probe_samples;
inline constexpr int max_probe_candidates = 64;

template <class Key>
struct ProbeScratch {
  Key sample[probe_samples];  ///< Sorted.
  Key candidates[max_probe_candidates];
  int samples;  ///< That are valid.
};

/// One warp calls this.
template <class Lanes, class Key, int PerLane>
KOGRAD_FUNCTION void sort_to_scratch(const Lanes& lanes, Key (&keys)[PerLane], Key* const scratch) {
  sort_group(lanes, keys);
  KOGRAD_UNROLL
  for (int i = 0; i < PerLane; ++i) {
    scratch[lanes.lane() * PerLane + i] = keys[i];
  }
}

/// The search for one target. All threads hold the same state, but for their own masks.
template <class Team, class Key, int Size>
class Prober {
 public:
  /// \pre NaNs are last in `keys`; `values` of the team's, at least one, are valid.
  KOGRAD_FUNCTION Prober(const TeamGroup<Team>& group, const RowReader<Key>& reader,
                         const std::int64_t row, const Key (&keys)[Size], const int values,
                         ProbeScratch<Key>& scratch)
      : group_(group),
        reader_(reader),
        row_(row),
        keys_(keys),
        scratch_(scratch),
        values_(values),
        low_{reader.codec.least, 0, 0},
        high_{reader.codec.greatest, values, 0} {}

  KOGRAD_FUNCTION Pair<Key> select(const Pair<int> ranks) {
    narrow(ranks.lower);
    Pair<Key> selected{low_.key, low_.key};
    if (low_.key != high_.key) {
      sort_candidates();
      selected = {scratch_.candidates[ranks.lower - low_.count],
                  scratch_.candidates[min(ranks.upper, high_.count - 1) - low_.count]};
    }
    if (ranks.upper == high_.count) {
      selected.upper = least_from(step_up(high_.key, 1));
    }
    return selected;
  }

 private:
  static constexpr int max_candidates = max_probe_candidates;

  /// The candidates are the keys from `low_.key` to `high_.key`: ranks `low_.count` to
  /// `high_.count - 1`.
  struct End {
    Key key;
    int count;
    LaneMask<Size> passed;  ///< This lane's part of those `count` keys, once it is probed.
    bool is_near = false;   ///< Whether a probe or a snap has brought it to the data.
  };

  KOGRAD_FUNCTION LaneMask<Size> up_to(const Key pivot) const {
    return mark_if<Size>([&](const int i) { return keys_[i] <= pivot; });
  }

  KOGRAD_FUNCTION bool is_open() const {
    // Padding shares the greatest key of an integer type, and must not become a candidate.
    return (low_.key != high_.key) &
           ((high_.count - low_.count > max_candidates) | (high_.key == missing_key<Key>()));
  }

  /// A probe either brings its end a quarter nearer to the rank, or stalls. A stall snaps both ends
  /// to keys that occur, which settles ties and gaps, and every second one halves the range of
  /// keys. So the number of probes is bounded on any data.
  KOGRAD_FUNCTION void narrow(const int rank) {
    if (!is_open()) {
      return;
    }
    start_ = min(static_cast<int>(fast_divide(scratch_.samples * (2 * rank + 1), 2 * values_)),
                 probe_samples - 1);
    Key pivot = scratch_.sample[start_];
    for (int stalls = 0;;) {
      pivot = clamp<Key>(pivot, low_.key, high_.key - 1);
      const LaneMask<Size> passed = up_to(pivot);
      const int count = group_.sum(popcount(passed));
      const bool falls_short = count <= rank;
      const bool crawls = falls_short ? 4 * (count - low_.count) <= rank - low_.count
                                      : 4 * (high_.count - count) < high_.count - rank;
      low_ = falls_short ? End{step_up(pivot, 1), count, passed, true} : low_;
      high_ = falls_short ? high_ : End{pivot, count, passed, true};
      const bool stalled = crawls & is_open();
      if (stalled) {
        snap();
      }
      if (!is_open()) {
        return;
      }
      stalls += stalled ? 1 : 0;
      pivot = stalled && stalls % 2 == 0 ? step_up(low_.key, distance(low_.key, high_.key) / 2)
                                         : aim(rank);
    }
  }

  /// A pivot a little past the rank, seen from the nearer end, to bring in the farther one.
  KOGRAD_FUNCTION Key aim(const int rank) const {
    const int from_low = rank - low_.count;
    const int from_high = high_.count - 1 - rank;
    const bool upward = low_.is_near && (!high_.is_near || from_low <= from_high);
    const int near = upward ? from_low : from_high;
    const int past = max((max_candidates - near) / 2, max_candidates / 4);
    const int ranks = min(near + past + 1, high_.count - low_.count - 1);

    Key low = low_.key;
    Key high = high_.key;
    float fraction = 0;
    if (low_.is_near && high_.is_near) {
      fraction = fast_divide(ranks, high_.count - low_.count);
    } else {
      // The far end is unknown, so a sample stands in for it. The probed end lies at the first
      // pivot's sample or beyond; a stand-in several samples away averages their random spacing.
      constexpr int reach = probe_samples / 4;
      const int samples = scratch_.samples;
      const int stand_in = clamp(start_ + (upward ? reach : -reach), 0, max(samples - 1, 0));
      const int gap = upward ? stand_in - start_ : start_ - stand_in;
      (upward ? high : low) = clamp(scratch_.sample[stand_in], low_.key, high_.key);
      fraction = min(fast_divide(ranks * (samples + 1), max(gap, 1) * values_), 1.0F);
    }
    return reader_.codec.interpolate(low, high, upward ? fraction : 1 - fraction);
  }

  KOGRAD_FUNCTION Key least_from(const Key start) const {
    Unsigned<Key> least = ~Unsigned<Key>{0};
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      least = min(least, distance(start, keys_[i]));
    }
    return step_up(start, group_.min(least));
  }

  KOGRAD_FUNCTION void snap() {
    // Wrapped, the keys above `high_` come before those up to it, and the greatest of these last.
    const Key above = step_up(high_.key, 1);
    Unsigned<Key> greatest = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      greatest = max(greatest, distance(above, keys_[i]));
    }
    high_.key = step_up(above, group_.max(greatest));
    low_.key = least_from(low_.key);
    low_.is_near = true;
    high_.is_near = true;
  }

  /// Registers cannot be indexed, so compacting keys would mean testing each. It is faster to
  /// compact their steps, and to load the keys again from the cache.
  KOGRAD_FUNCTION void sort_candidates() {
    if (high_.count == values_) {
      high_.passed = up_to(high_.key);  // No probe may have moved this end.
    }
    const LaneMask<Size> marks = high_.passed & ~low_.passed;
    // The barrier of this sum also ends all reads of the last target's candidates.
    Key* next = scratch_.candidates + (group_.sum_so_far(popcount(marks)) - popcount(marks));
    for (LaneMask<Size> rest = marks; rest != 0; rest &= rest - 1) {
      *next++ = static_cast<Key>(lane_batch<Size>(group_, 0).step(lowest_bit(rest)));
    }
    group_.sync();

    if (group_.warp() == 0) {
      constexpr int per_lane = max_candidates / Team::Warp::width;
      const int first = group_.lanes().lane() * per_lane;
      const int count = high_.count - low_.count - first;
      const auto step = [&](const int i) {
        return static_cast<std::uint32_t>(i < count ? scratch_.candidates[first + i] : 0);
      };
      Key candidates[per_lane];
      reader_.gather(row_, step, candidates);
      reader_.encode(candidates);
      KOGRAD_UNROLL
      for (int i = 0; i < per_lane; ++i) {
        candidates[i] = i < count ? candidates[i] : missing_key<Key>();
      }
      sort_to_scratch(group_.lanes(), candidates, scratch_.candidates);
    }
    group_.sync();
  }

  const TeamGroup<Team>& group_;
  const RowReader<Key>& reader_;
  std::int64_t row_;
  const Key (&keys_)[Size];
  ProbeScratch<Key>& scratch_;
  int values_;
  int start_ = 0;  // the sample that is the first pivot
  End low_;
  End high_;
};

}  // namespace kograd::impl
