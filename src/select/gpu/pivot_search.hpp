/// \file
/// Quickselect by counting, in a row that a group of threads holds in registers.
///
/// Each step counts the keys up to a pivot, and moves nothing. The first pivot comes from a sorted
/// sample, and the later ones from interpolation. After a few steps so few candidates are left that
/// they are compacted and sorted. If a histogram has narrowed the range first, most rows need no
/// step at all.
#pragma once

#include "select/gpu/key_bins.hpp"
#include "select/gpu/register_row.hpp"

namespace kograd::impl::select::gpu {

/// The sizes of a PivotSearch whose group has `Width` lanes in a warp, with `Size` keys each.
template <int Width, int Size>
struct PivotSearchSizes {
  static constexpr int log2_samples = Width <= 4 ? 4 : 5;
  static constexpr int samples = 1 << log2_samples;
  static constexpr int max_candidates = Width * Size > 512 ? 64 : 32;
  /// Odd, so that neighbouring groups start in different banks.
  static constexpr int scratch_keys = max_candidates + 1;
};

/// The steps of a PivotSearch's sample that this lane holds.
template <int Size, class Lanes>
KOGRAD_FUNCTION auto sample_steps(const Lanes& lanes, const int length) {
  return [first = lanes.lane(), length](const int i) {
    return sample_step(first + i * Lanes::width, PivotSearchSizes<Lanes::width, Size>::log2_samples,
                       static_cast<std::uint32_t>(length));
  };
}

/// The search for one query. All lanes of the group hold the same state, except for the masks of
/// their own keys.
template <class Group, class Key, int Size>
class PivotSearch {
 public:
  static constexpr int width = Group::Lanes::width;
  static constexpr int samples = PivotSearchSizes<width, Size>::samples;
  static constexpr int max_candidates = PivotSearchSizes<width, Size>::max_candidates;

  /// \pre NaNs have `missing_key`, and `values` of the group's keys are not NaN.
  KOGRAD_FUNCTION PivotSearch(const Group& group, const RowReader<Key>& reader,
                              const std::int64_t row, const Key (&keys)[Size], const int values,
                              Key* const scratch)
      : group_(group),
        reader_(reader),
        row_(row),
        keys_(keys),
        scratch_(scratch),
        values_(values),
        low_{reader.codec.least, 0},
        high_{reader.codec.greatest, values} {}

  /// Starts from a range that holds the ranks. \pre The group is one warp or more.
  KOGRAD_FUNCTION void restrict_to(const KeyRange<Key>& range) {
    // Outliers can leave much of the row in the range. The sample then gives a better pivot than
    // the ends of the range do.
    const bool is_near = 4 * (range.end - range.before) <= values_;
    low_ = {range.keys.lower, range.before, is_near};
    high_ = {range.keys.upper, range.end, is_near};
    is_restricted_ = true;
    if (is_open()) {
      shrink_to_keys(true);
      low_.is_near = high_.is_near = is_near;
    }
  }

  /// Returns the keys of `ranks`. In the first warp, `sample` is this lane's part of the sample. A
  /// row that is not `wanted` costs no step.
  KOGRAD_FUNCTION Pair<Key> select(Key (&sample)[samples / width], const Pair<int> ranks,
                                   const bool wanted) {
    if (!wanted) {
      high_.key = low_.key;
    }
    if (group_.any(is_open())) {
      narrow(ranks.lower,
             low_.is_near ? next_pivot(ranks.lower) : first_pivot(sample, ranks.lower));
    }

    Pair<Key> selected{low_.key, low_.key};
    if (group_.any(low_.key != high_.key)) {
      sort_candidates();
      if (low_.key != high_.key) {
        selected = {scratch_[ranks.lower - low_.count],
                    scratch_[min(ranks.upper, high_.count - 1) - low_.count]};
      }
    }
    if (group_.any(ranks.upper == high_.count && wanted)) {
      const Key next = least_from(step_up(high_.key, 1));
      selected.upper = ranks.upper == high_.count ? next : selected.upper;
    }
    return selected;
  }

 private:
  /// One end of the range that is left. The candidates are the keys from `low_.key` to `high_.key`,
  /// and have the ranks from `low_.count` to `high_.count - 1`.
  struct End {
    Key key;
    int count;
    /// Whether it has moved close to the data, so that interpolation can use it.
    bool is_near = false;

    KOGRAD_FUNCTION void move_if(const bool moves, const Key to, const int new_count) {
      key = moves ? to : key;
      count = moves ? new_count : count;
      is_near |= moves;
    }
  };

  KOGRAD_FUNCTION LaneMask<Size> up_to(const Key pivot) const {
    return mark_if<Size>([&](const int i) { return keys_[i] <= pivot; });
  }

  KOGRAD_FUNCTION bool is_open() const {
    // Padding has the same key as the greatest value of an integer type, and must not become a
    // candidate.
    return (low_.key != high_.key) &
           ((high_.count - low_.count > max_candidates) | (high_.key == missing_key<Key>()));
  }

  /// Sorts the sample into shared memory, and returns its key that is nearest to the rank.
  KOGRAD_FUNCTION Key first_pivot(Key (&sample)[samples / width], const int rank) {
    int lane_samples = 0;
    KOGRAD_UNROLL
    for (const Key key : sample) {
      lane_samples += key != missing_key<Key>() ? 1 : 0;
    }
    samples_ = group_.sum(group_.warp() == 0 ? lane_samples : 0);
    if (group_.warp() == 0) {
      sort_group(group_.lanes(), sample);
    }
    publish(sample);
    start_ = min(static_cast<int>(fast_divide(samples_ * (2 * rank + 1), 2 * max(values_, 1))),
                 samples - 1);
    return scratch_[start_];
  }

  /// A step either brings one end a quarter closer to the rank, or it stalls. After a stall both
  /// ends shrink to keys that occur, which deals with ties and gaps in the data. After every second
  /// stall the next pivot halves the range of keys. So the number of steps is bounded on any data.
  KOGRAD_FUNCTION void narrow(const int rank, Key pivot) {
    for (int stalls = 0;;) {
      const bool was_open = is_open();
      pivot = was_open ? clamp<Key>(pivot, low_.key, high_.key - 1) : pivot;
      const LaneMask<Size> passed = up_to(pivot);
      const int count = group_.sum(popcount(passed));
      const bool falls_short = count <= rank;
      const bool is_slow = falls_short ? 4 * (count - low_.count) <= rank - low_.count
                                       : 4 * (high_.count - count) < high_.count - rank;
      low_.move_if(was_open & falls_short, step_up(pivot, 1), count);
      high_.move_if(was_open & !falls_short, pivot, count);
      remaining_ &= was_open ? (falls_short ? ~passed : passed) : remaining_;
      const bool stalled = is_slow & is_open();
      if (group_.any(stalled)) {
        shrink_to_keys(stalled);
      }
      if (!group_.any(is_open())) {
        return;
      }
      stalls += stalled ? 1 : 0;
      if (stalled && stalls % 2 == 0) {
        pivot = step_up(low_.key, distance(low_.key, high_.key) / 2);
      } else if (is_open()) {
        pivot = next_pivot(rank);
      }
    }
  }

  /// A pivot a little beyond the rank, as seen from the nearer end, so that it is likely to replace
  /// the farther end.
  KOGRAD_FUNCTION Key next_pivot(const int rank) const {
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
      // The far end is still unknown, so a key of the sample substitutes for it. The known end lies
      // at the first pivot or beyond. Taking the substitute several samples away averages out their
      // random spacing.
      constexpr int reach = samples / 4;
      const int substitute = clamp(start_ + (upward ? reach : -reach), 0, max(samples_ - 1, 0));
      const int gap = upward ? substitute - start_ : start_ - substitute;
      (upward ? high : low) = clamp(scratch_[substitute], low_.key, high_.key);
      fraction = min(fast_divide(ranks * (samples_ + 1), max(gap, 1) * values_), 1.0F);
    }
    return reader_.codec.interpolate(low, high, upward ? fraction : 1 - fraction);
  }

  KOGRAD_FUNCTION Key least_from(const Key start) const {
    return step_up(start, group_.min(least_distance(start, keys_)));
  }

  KOGRAD_FUNCTION void shrink_to_keys(const bool stalled) {
    // Measured from `above` with wrapping, the greatest key up to `high_` is the farthest.
    const Key above = step_up(high_.key, 1);
    Unsigned<Key> greatest = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      greatest = max(greatest, distance(above, keys_[i]));
    }
    const Key high = step_up(above, group_.max(greatest));
    const Key low = least_from(low_.key);
    low_.move_if(stalled, low, low_.count);
    high_.move_if(stalled, high, high_.count);
  }

  /// Registers cannot be indexed, so compacting keys means testing every one. If a whole warp holds
  /// the row, it is faster to compact the steps, and to load their keys again from the cache.
  static constexpr bool loads_again = width == 32;

  KOGRAD_FUNCTION void sort_candidates() {
    if (is_restricted_) {
      remaining_ = mark_range(keys_, {low_.key, high_.key});
    } else if (group_.any(high_.count == values_)) {
      remaining_ &= up_to(high_.key);  // This end may never have been a pivot.
    }
    const LaneMask<Size> marks = low_.key != high_.key ? remaining_ : 0;
    Key* const place = scratch_ + (group_.sum_so_far(popcount(marks)) - popcount(marks));
    group_.sync();
    if constexpr (loads_again) {
      list_steps<Size>(group_, marks, place);
    } else {
      store_marked(keys_, marks, place);
    }
    group_.sync();

    constexpr int per_lane = max_candidates / width;
    Key candidates[per_lane] = {};
    if (group_.warp() == 0) {
      const int count = low_.key != high_.key ? high_.count - low_.count : 0;
      if constexpr (loads_again) {
        sort_steps(group_.lanes(), reader_, row_, scratch_, count, candidates);
      } else {
        const auto stored = [&](int /*i*/, const int entry) { return scratch_[entry]; };
        sort_padded(group_.lanes(), count, stored, candidates);
      }
    }
    publish(candidates);
  }

  /// Puts the sorted keys of the first warp into shared memory.
  template <int PerLane>
  KOGRAD_FUNCTION void publish(const Key (&keys)[PerLane]) {
    if (group_.warp() == 0) {
      KOGRAD_UNROLL
      for (int i = 0; i < PerLane; ++i) {
        scratch_[group_.lanes().lane() * PerLane + i] = keys[i];
      }
    }
    group_.sync();
  }

  const Group& group_;
  const RowReader<Key>& reader_;
  std::int64_t row_;
  const Key (&keys_)[Size];
  Key* scratch_;
  int values_;
  int samples_ = 0;  // The number of sampled keys that are not NaN.
  int start_ = 0;    // The rank of the first pivot in the sample.
  End low_;
  End high_;
  LaneMask<Size> remaining_ = ~LaneMask<Size>{0};  // This lane's keys that no step has ruled out.
  bool is_restricted_ = false;
};

}  // namespace kograd::impl::select::gpu
