/// \file
/// Rows of some lanes of a warp, each of which sorts its own keys in registers. A target then costs
/// little, so a row is read and sorted once for all. No workspace.
#pragma once

#include "select/gpu/job.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/register_row.hpp"
#include "select/gpu/sorted_lanes.hpp"
#include "select/gpu/staging.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class Key, int Lanes, int Size>
class SelectBySorting {
 public:
  static constexpr int max_threads = gpu_tuning::register_team_size;
  static constexpr int registers = gpu_tuning::registers_with_keys(Size * sizeof(Key));
  static constexpr int scratch_keys_per_thread = sorted_lane_keys(Size);

  SelectBySorting(const SelectProblem& problem, const bool staged)
      : job_(problem, problem.elements()),
        staging_(static_cast<int>(problem.row_length())),
        staged_(staged) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const LaneGroup<Warp, Lanes> group(team.rank());
    const int warp_lane = LaneGroup<Warp>(team.rank()).lane();
    const std::int64_t number = team.number() * (team.size() / Lanes) + team.rank() / Lanes;
    const Batch batch = lane_batch<Size>(group, length());
    Key* const tile = reinterpret_cast<Key*>(team.scratch()) +
                      (team.rank() - warp_lane) * scratch_keys_per_thread;
    SortedLanes<Warp, Lanes, Key, Size> sorted(warp_lane, job_.reader.codec, tile);

    // Sorting loses the order of the keys, so for positions a second turn loads them again.
    Key keys[Size];
    LaneMask<Size> dropped = 0;
    KOGRAD_NO_UNROLL
    for (bool is_sorted = false;; is_sorted = true) {
      if (may_stage && staged_ && !is_sorted) {
        const Key* const place = staging_.template stage<Warp>(
            job_.rows, job_.reader, warp_lane, number - warp_lane / Lanes, tile, keys);
        staging_.fetch(job_.reader, place, number < job_.rows.size ? batch.count : 0, keys);
        Warp::sync();
      } else {
        job_.reader.template load<Lanes>(job_.row_or_last(number)[row_x], batch, keys);
      }
      if (job_.missing.any()) {
        dropped = job_.missing.drop(job_.row_or_last(number)[row_mask], batch, keys);
      }
      if (is_sorted) {
        put_any_nans_last(group, job_.reader.codec, batch.count, keys);
        break;
      }
      sort_network<Size>([&](const int i, const int j) { exchange_(keys, i, j); });
      sorted.store(keys, batch.count - popcount(dropped));
      if (!job_.result.wants_positions()) {
        break;
      }
    }
    select_targets(group, number, sorted, keys, dropped);
  }

 private:
  static constexpr bool may_stage =
      Lanes == 1 && Size * sizeof(Key) >= gpu_tuning::staged_stride_bytes;

  KOKKOS_FORCEINLINE_FUNCTION int length() const { return static_cast<int>(job_.reader.length()); }

  /// The lanes search together, but each finds the ranks of its own target, and writes it.
  template <class Group, class Sorted>
  KOKKOS_FORCEINLINE_FUNCTION void select_targets(const Group& group, const std::int64_t number,
                                                  const Sorted& sorted, const Key (&keys)[Size],
                                                  const LaneMask<Size> dropped) const {
    const int values = sorted.values();
    const bool undefined = job_.is_undefined(values);
    const int targets = job_.rule.targets;
    const bool is_row = number < job_.rows.size;
    const RowOffsets row = job_.row_or_last(number);
    if (is_row && group.leads()) {
      job_.result.write_count(row, values);
    }
    KOGRAD_NO_UNROLL
    for (int first = 0; first < targets; first += Lanes) {
      const int target = min(first + group.lane(), targets - 1);
      const Place place = job_.rule.place(target, values);
      Pair<Key> my_keys{};
      Pair<int> my_positions{};
      KOGRAD_NO_UNROLL
      for (int lane = 0; lane < (Lanes == 1 ? 1 : min(targets - first, int{Lanes})); ++lane) {
        const auto sum = static_cast<int>(place.ranks.lower + place.ranks.upper);
        const int shared = Lanes == 1 ? sum : group.from_lane(sum, lane);
        const Pair<int> ranks{shared >> 1, (shared + 1) >> 1};
        const Pair<Key> selected = sorted.select(ranks, !undefined);
        my_keys = lane == group.lane() ? selected : my_keys;
        if (job_.result.wants_positions()) {
          const Pair<int> positions = find_positions(
              group, keys, dropped, length(), job_.rule.skip_nan, undefined, selected, ranks);
          my_positions = lane == group.lane() ? positions : my_positions;
        }
      }
      if (first + group.lane() < targets && is_row) {
        job_.write_value(row, target, undefined, my_keys, place.weight);
        if (job_.result.wants_positions()) {
          job_.result.write_positions(job_.result.of_target(row, target),
                                      {my_positions.lower, my_positions.upper});
        }
      }
    }
  }

  SelectJob<Key> job_;
  Staging<Key, Lanes, Size> staging_;
  Exchange<Key> exchange_;
  bool staged_;
};

template <class Key, class Space>
void launch_sorting(const Space& space, const SelectProblem& problem, const bool staged) {
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    using Kernel = SelectBySorting<Key, Shape::lanes, Shape::size>;
    constexpr std::size_t thread_bytes = Kernel::scratch_keys_per_thread * sizeof(Key);
    const int team_size =
        Teams<Space>::device(space).team_size(Kernel::max_threads, thread_bytes, Kernel::registers);
    Teams<Space>::launch(space, "kograd::select::sorting",
                         {ceil_div(problem.row_count() * Shape::lanes, team_size), team_size,
                          team_size * thread_bytes},
                         Kernel(problem, staged));
  };
  // Few lanes with many keys each, as a warp pays for a search once for all its rows.
  if constexpr (sizeof(Key) == 4) {
    with_first_fit<RegisterShape<1, 10>, RegisterShape<1, 20>, RegisterShape<1, 36>,
                   RegisterShape<1, 64>, RegisterShape<2, 40>, RegisterShape<2, 52>,
                   RegisterShape<4, 32>, RegisterShape<4, 48>, RegisterShape<8, 32>,
                   RegisterShape<8, 48>, RegisterShape<8, 64>, RegisterShape<16, 48>,
                   RegisterShape<32, 32>, RegisterShape<32, 48>, RegisterShape<32, 64>>(
        problem.row_length(), launch);
  } else {
    with_first_fit<RegisterShape<1, 10>, RegisterShape<1, 20>, RegisterShape<1, 32>,
                   RegisterShape<2, 24>, RegisterShape<4, 16>, RegisterShape<8, 16>,
                   RegisterShape<8, 24>, RegisterShape<16, 16>, RegisterShape<16, 24>,
                   RegisterShape<32, 16>, RegisterShape<32, 24>, RegisterShape<32, 32>>(
        problem.row_length(), launch);
  }
}

template <class Space>
void select_by_sorting(const Space& space, const SelectProblem& problem, const bool staged) {
  with_key_type(problem.type,
                [&](auto key) { launch_sorting<decltype(key)>(space, problem, staged); });
}

}  // namespace kograd::impl
