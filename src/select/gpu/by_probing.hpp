/// \file
/// Middle rows, held in the registers of a lane group. A *probe* counts the keys up to a pivot, and
/// moves nothing. A few probes, aimed by a sorted sample and then by interpolation, leave so few
/// candidates that they are compacted and sorted. One read, no workspace.
#pragma once

#include "select/gpu/regimes.hpp"
#include "select/gpu/register_row.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

/// The search for one rank. All lanes of the group hold the same state, but for their own counts.
template <class Group, class Key, int Size>
class Prober {
 public:
  static constexpr int log2_samples = Group::width <= 4 ? 4 : 5;
  static constexpr int samples = 1 << log2_samples;
  static constexpr int max_candidates = Group::width * Size > 512 ? 64 : 32;
  static constexpr int scratch_keys = max_candidates + 1;  // Odd, so that groups differ in bank.

  /// \pre NaNs are last in `keys`, of which this lane has `lane_values` values.
  KOGRAD_FUNCTION Prober(const Group& group, const KeyCodec<Key>& codec, const Key (&keys)[Size],
                         const int lane_values, const int values, Key* const scratch)
      : group_(group),
        codec_(codec),
        keys_(keys),
        scratch_(scratch),
        values_(values),
        low_{codec.least, 0, 0},
        high_{codec.greatest, values, lane_values} {}

  /// `sample` is this lane's part of it. A row that is not `wanted` costs no probe.
  KOGRAD_FUNCTION Pair<Key> select(Key (&sample)[samples / Group::width], const Pair<int> ranks,
                                   const bool wanted) {
    int lane_samples = 0;
    KOGRAD_UNROLL
    for (const Key key : sample) {
      lane_samples += key != missing_key<Key>() ? 1 : 0;
    }
    samples_ = group_.sum(lane_samples);
    sort_to_scratch(sample);
    if (!wanted) {
      high_.key = low_.key;
    }
    narrow(ranks.lower);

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
  /// The candidates are the keys from `low_.key` to `high_.key`: ranks `low_.count` to
  /// `high_.count - 1`.
  struct End {
    Key key;
    int count;
    int lane_count;
    bool is_near = false;  ///< Whether a probe or a snap has brought it to the data.
  };

  KOGRAD_FUNCTION bool is_open() const {
    // Padding shares the greatest key of an integer type, and must not become a candidate.
    return low_.key != high_.key &&
           (high_.count - low_.count > max_candidates || high_.key == missing_key<Key>());
  }

  /// A probe either brings its end a quarter nearer to the rank, or stalls. A stall snaps both ends
  /// to keys that occur, which settles ties and gaps, and every second one halves the range of
  /// keys. So the number of probes is bounded on any data.
  KOGRAD_FUNCTION void narrow(const int rank) {
    if (!group_.any(is_open())) {
      return;
    }
    start_ = min(static_cast<int>(fast_divide(samples_ * (2 * rank + 1), 2 * max(values_, 1))),
                 samples - 1);
    Key pivot = scratch_[start_];
    for (int stalls = 0;;) {
      const bool was_open = is_open();
      pivot = was_open ? clamp<Key>(pivot, low_.key, high_.key - 1) : pivot;
      int lane_count = 0;
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        count_if(keys_[i] <= pivot, lane_count);
      }
      const int count = group_.sum(lane_count);
      bool stalled = false;
      if (was_open && count <= rank) {
        stalled = 4 * (count - low_.count) <= rank - low_.count;
        low_ = {static_cast<Key>(pivot + 1), count, lane_count, true};
      } else if (was_open) {
        stalled = 4 * (high_.count - count) < high_.count - rank;
        high_ = {pivot, count, lane_count, true};
      }
      stalled = stalled && is_open();
      if (group_.any(stalled)) {
        snap(stalled);
      }
      if (!group_.any(is_open())) {
        return;
      }
      stalls += stalled ? 1 : 0;
      if (stalled && stalls % 2 == 0) {
        pivot = step_up(low_.key, distance(low_.key, high_.key) / 2);
      } else if (is_open()) {
        pivot = aim(rank);
      }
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
      constexpr int reach = samples / 4;
      const int stand_in = clamp(start_ + (upward ? reach : -reach), 0, max(samples_ - 1, 0));
      const int gap = upward ? stand_in - start_ : start_ - stand_in;
      (upward ? high : low) = clamp(scratch_[stand_in], low_.key, high_.key);
      fraction = min(fast_divide(ranks * (samples_ + 1), max(gap, 1) * values_), 1.0F);
    }
    return codec_.interpolate(low, high, upward ? fraction : 1 - fraction);
  }

  KOGRAD_FUNCTION Key least_from(const Key start) const {
    Unsigned<Key> least = ~Unsigned<Key>{0};
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      least = min(least, distance(start, keys_[i]));
    }
    return step_up(start, group_.min(least));
  }

  KOGRAD_FUNCTION void snap(const bool stalled) {
    // Wrapped, the keys above `high_` come before those up to it, and the greatest of these last.
    const Key above = step_up(high_.key, 1);
    Unsigned<Key> greatest = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      greatest = max(greatest, distance(above, keys_[i]));
    }
    const Key high = step_up(above, group_.max(greatest));
    const Key low = least_from(low_.key);
    if (stalled) {
      low_ = {low, low_.count, low_.lane_count, true};
      high_ = {high, high_.count, high_.lane_count, true};
    }
  }

  KOGRAD_FUNCTION void sort_candidates() {
    const bool compacts = low_.key != high_.key;
    const int mine = high_.lane_count - low_.lane_count;
    const int before = group_.sum_so_far(mine) - mine;
    group_.sync();
    if (compacts) {
      Key* next = scratch_ + before;
      const Unsigned<Key> width = distance(low_.key, high_.key);
      KOGRAD_UNROLL
      for (int i = 0; i < Size; ++i) {
        if (distance(low_.key, keys_[i]) <= width) {
          *next++ = keys_[i];
        }
      }
    }
    group_.sync();
    constexpr int per_lane = max_candidates / Group::width;
    Key candidates[per_lane];
    KOGRAD_UNROLL
    for (int i = 0; i < per_lane; ++i) {
      const int slot = group_.lane() * per_lane + i;
      candidates[i] = slot < high_.count - low_.count ? scratch_[slot] : missing_key<Key>();
    }
    sort_to_scratch(candidates);
  }

  template <int PerLane>
  KOGRAD_FUNCTION void sort_to_scratch(Key (&keys)[PerLane]) {
    sort_group(group_, keys);
    KOGRAD_UNROLL
    for (int i = 0; i < PerLane; ++i) {
      scratch_[group_.lane() * PerLane + i] = keys[i];
    }
    group_.sync();
  }

  const Group& group_;
  const KeyCodec<Key>& codec_;
  const Key (&keys_)[Size];
  Key* scratch_;
  int values_;
  int samples_ = 0;  // that are not NaN
  int start_ = 0;    // the sample that is the first pivot
  End low_;
  End high_;
};

template <class Key, class Group, int Size>
struct SelectByProbing {
  using Search = Prober<Group, Key, Size>;

  static constexpr int max_threads = gpu_tuning::register_team_size;
  static constexpr int min_teams = gpu_tuning::min_register_teams(Size * sizeof(Key));

  RegisterRows<Key> io;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const Group group(team.rank());
    const int place = static_cast<int>(static_cast<unsigned>(team.rank()) / Group::width);
    const std::int64_t number = team.number() * (team.size() / Group::width) + place;
    const std::int64_t row = io.row_or_last(number)[row_x];

    constexpr int lane_samples = Search::samples / Group::width;
    Key sample[lane_samples];
    const auto step = [&](const int i) {
      return sample_step(group.lane() + i * Group::width, Search::log2_samples, io.length());
    };
    io.reader.gather(row, step, sample);
    const Batch batch = lane_batch(group, io.length());
    Key keys[Size];
    io.reader.load(row, batch, keys);
    io.reader.encode(sample);
    put_nans_last(io.reader.codec, lane_samples, sample);
    const int lane_values = put_nans_last(io.reader.codec, batch.count, keys);
    const int values = group.sum(lane_values);

    Search search(group, io.reader.codec, keys, lane_values, values,
                  reinterpret_cast<Key*>(team.scratch()) + place * Search::scratch_keys);
    const Pair<Key> selected =
        search.select(sample, io.rule.ranks(values), !io.rule.is_undefined(values, io.length()));
    io.write(group, number, values, selected, [&]() -> const Key(&)[Size] { return keys; });
  }
};

template <class Space>
void select_by_probing(const Space& space, const SelectProblem& problem) {
  using Warp = typename Teams<Space>::Warp;
  const int team_size =
      min(gpu_tuning::register_team_size, Teams<Space>::device(space).max_team_size);
  with_key_type(problem.type, [&](auto key) {
    using Key = decltype(key);
    const auto launch = [&](auto shape) {
      using Shape = decltype(shape);
      using Kernel = SelectByProbing<Key, LaneGroup<Warp, Shape::lanes>, Shape::size>;
      const int team_rows = team_size / Shape::lanes;
      Teams<Space>::launch(space, "kograd::select::probing",
                           {ceil_div(problem.row_count(), team_rows), team_size,
                            team_rows * Kernel::Search::scratch_keys * sizeof(Key)},
                           Kernel{RegisterRows<Key>(problem)});
    };
    // Few lanes with many keys each, as a warp pays for the search once for all its rows.
    if constexpr (Warp::width == 1) {
      launch(RegisterShape<1, 64>());
    } else if constexpr (sizeof(Key) == 4) {
      with_first_fit<RegisterShape<4, 24>, RegisterShape<4, 32>, RegisterShape<4, 48>,
                     RegisterShape<8, 32>, RegisterShape<8, 48>, RegisterShape<8, 64>,
                     RegisterShape<16, 48>, RegisterShape<32, 32>, RegisterShape<32, 48>,
                     RegisterShape<32, 64>>(problem.row_length(), launch);
    } else {
      with_first_fit<RegisterShape<4, 24>, RegisterShape<4, 32>, RegisterShape<8, 24>,
                     RegisterShape<8, 32>, RegisterShape<16, 24>, RegisterShape<16, 32>,
                     RegisterShape<32, 24>, RegisterShape<32, 32>>(problem.row_length(), launch);
    }
  });
}

}  // namespace kograd::impl
