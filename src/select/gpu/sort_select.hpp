/// \file
/// Selection by sorting, for any queries on rows that fit the registers of 1 to 32 lanes. Each lane
/// sorts its own keys with a network, and multisequence selection (see sorted_lanes.hpp) finds each
/// rank in the sorted lists. A query then costs little, so a row is read and sorted once for all of
/// them. It needs no workspace.
#pragma once

#include "select/gpu/job.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/register_row.hpp"
#include "select/gpu/sorted_lanes.hpp"
#include "select/gpu/staging.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl::select::gpu {

template <class Key, int Width, int Size>
class SortSelect {
 public:
  static constexpr int max_threads = tuning::register_team_size;
  static constexpr int registers = tuning::registers_with_keys(Size * sizeof(Key));
  static constexpr int scratch_keys_per_thread = sorted_lane_keys(Size);

  SortSelect(const SelectProblem& problem, const bool staged)
      : job_(problem, problem.elements()),
        staging_(static_cast<int>(problem.row_length())),
        staged_(staged) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Warp = typename Team::Warp;
    const LaneGroup<Warp, Width> group(team.rank());
    const int warp_lane = LaneGroup<Warp>(team.rank()).lane();
    const std::int64_t number = team.number() * (team.size() / Width) + team.rank() / Width;
    const Batch batch = lane_batch<Size>(group, length());
    Key* const tile = reinterpret_cast<Key*>(team.scratch()) +
                      (team.rank() - warp_lane) * scratch_keys_per_thread;
    SortedLanes<Warp, Width, Key, Size> sorted(warp_lane, job_.reader.codec, tile);

    // Sorting loses the order of the keys. If positions are wanted, a second iteration loads them
    // again.
    Key keys[Size];
    LaneMask<Size> dropped = 0;
    KOGRAD_NO_UNROLL
    for (bool is_sorted = false;; is_sorted = true) {
      if (may_stage && staged_ && !is_sorted) {
        const Key* const place = staging_.template stage<Warp>(
            job_.rows, job_.reader, warp_lane, number - warp_lane / Width, tile, keys);
        staging_.fetch(job_.reader, place, number < job_.rows.size ? batch.count : 0, keys);
        Warp::sync();
      } else {
        job_.reader.template load<Width>(job_.row_or_last(number)[row_x], batch, keys);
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
    select_queries(group, number, sorted, keys, dropped);
  }

 private:
  static constexpr bool may_stage = Width == 1 && Size * sizeof(Key) >= tuning::staged_stride_bytes;

  KOKKOS_FORCEINLINE_FUNCTION int length() const { return static_cast<int>(job_.reader.length()); }

  /// The lanes of a row search together, for one query at a time. But each lane computes the ranks
  /// of a different query, and writes its result.
  template <class Group, class Sorted>
  KOKKOS_FORCEINLINE_FUNCTION void select_queries(const Group& group, const std::int64_t number,
                                                  const Sorted& sorted, const Key (&keys)[Size],
                                                  const LaneMask<Size> dropped) const {
    const int values = sorted.values();
    const bool undefined = job_.is_undefined(values);
    const int queries = job_.rule.queries;
    const bool is_row = number < job_.rows.size;
    const RowOffsets row = job_.row_or_last(number);
    if (is_row && group.leads()) {
      job_.result.write_count(row, values);
    }
    KOGRAD_NO_UNROLL
    for (int first = 0; first < queries; first += Width) {
      const int query = min(first + group.lane(), queries - 1);
      const WeightedRanks wanted = job_.rule.weighted_ranks(query, values);
      Pair<Key> my_keys{};
      Pair<int> my_positions{};
      KOGRAD_NO_UNROLL
      for (int lane = 0; lane < (Width == 1 ? 1 : min(queries - first, int{Width})); ++lane) {
        const auto sum = static_cast<int>(wanted.ranks.lower + wanted.ranks.upper);
        const int shared = Width == 1 ? sum : group.from_lane(sum, lane);
        const Pair<int> ranks{shared >> 1, (shared + 1) >> 1};
        const Pair<Key> selected = sorted.select(ranks, !undefined);
        my_keys = lane == group.lane() ? selected : my_keys;
        if (job_.result.wants_positions()) {
          const Pair<int> positions = find_positions(
              group, keys, dropped, length(), job_.rule.skip_nan, undefined, selected, ranks);
          my_positions = lane == group.lane() ? positions : my_positions;
        }
      }
      if (first + group.lane() < queries && is_row) {
        job_.write_value(row, query, undefined, my_keys, wanted.weight);
        if (job_.result.wants_positions()) {
          job_.result.write_positions(job_.result.of_query(row, query),
                                      {my_positions.lower, my_positions.upper});
        }
      }
    }
  }

  SelectJob<Key> job_;
  Staging<Key, Width, Size> staging_;
  Exchange<Key> exchange_;
  bool staged_;
};

template <class Key, class Space>
void launch_sort_select(const Space& space, const SelectProblem& problem, const bool staged) {
  const auto launch = [&](auto shape) {
    using Shape = decltype(shape);
    using Kernel = SortSelect<Key, Shape::lanes, Shape::size>;
    launch_rows<Shape::lanes>(space, "kograd::select::sort", problem.row_count(),
                              Shape::lanes * Kernel::scratch_keys_per_thread * sizeof(Key),
                              Kernel(problem, staged));
  };
  // The shapes have few lanes with many keys each, because a warp runs the searches of all its rows
  // at once.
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
void sort_select(const Space& space, const SelectProblem& problem, const bool staged) {
  with_key_type(problem.type,
                [&](auto key) { launch_sort_select<decltype(key)>(space, problem, staged); });
}

}  // namespace kograd::impl::select::gpu
