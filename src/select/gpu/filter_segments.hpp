/// \file
/// The filter regime's one read of the rows.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/filter_state.hpp"

namespace kograd::impl {

/// One team for each segment of `across` neighbouring rows, and for up to `Targets` targets. It
/// gathers the survivors of each task in scratch, and takes one place for them in the workspace.
template <class Key, bool Drops, int Targets>
class FilterSegments {
 public:
  static constexpr int max_threads = gpu_tuning::stream_team_size;
  static constexpr int registers = Targets == 1 ? 64 : 80;

  /// `tiles` is the number of groups of `across` rows.
  FilterSegments(const FilterJob<Key>& job, const std::int64_t tiles, WorkspaceLayout& scratch)
      : job_(job),
        tiles_(tiles),
        gathered_(scratch.add<Gathered>(job.targets.value() << job.plan.log2_across)),
        stored_(scratch.add<Key>((job.targets.value() << job.plan.log2_across) *
                                 (job.plan.scratch_capacity + 1))) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Lanes = LaneGroup<typename Team::Warp>;
    const Layout layout = Layout::of(team, job_.plan.log2_across);
    const Lanes row_lanes(team.rank(), layout.across);
    const std::int64_t segment = tiles_.quotient(team.number());
    const std::int64_t first_row = (team.number() - segment * tiles_.value()) * layout.across;
    const bool is_row = first_row + layout.slot < job_.rows.size;
    const std::int64_t row = is_row ? first_row + layout.slot : first_row;
    const auto gathered = [&](const int slot, const int number) -> Gathered& {
      return gathered_.in(team.scratch())[number * layout.across + slot];
    };
    const auto stored = [&](const int slot, const int number) {
      return stored_.in(team.scratch()) + (number * layout.across + slot) * (room() + 1);
    };

    // A bracket of one key has no survivors.
    Bracket<Key> brackets[Targets] = {};
    KOGRAD_UNROLL
    for (int number = 0; number < Targets; ++number) {
      if (number < targets() && layout.place == 0) {
        gathered(layout.slot, number).census = {};
      }
      if (number < targets() && is_row) {
        brackets[number] = job_.state(task(row, number)).bracket;
      }
    }
    const ValidSource<Key, Drops> source(job_, row, job_.segment_begin(segment),
                                         job_.segment_length(segment));
    team.barrier();

    take_census(
        layout, row_lanes, source, brackets, targets(),
        [&](const int number) -> Census<std::uint32_t>& {
          return gathered(layout.slot, number).census;
        },
        [&](const int number, const Batch& /*batch*/, const Key(&keys)[batch_size],
            const std::uint32_t marks, const std::uint32_t first) {
          Key* const places = stored(layout.slot, number);
          if (row_lanes.any(first + popcount(marks) > room())) {
            overflow(row_lanes, task(row, number), keys, marks, first, places);
          } else {
            store_marked(keys, marks, places + first);
          }
        });
    team.barrier();
    const int along = 1 << layout.log2_along;
    for (int number = layout.place; number < targets() && is_row; number += along) {
      publish(task(row, number), segment, gathered(layout.slot, number));
    }
    team.barrier();

    // Each row gets an equal share of the threads, and these write neighbouring places.
    const int slot = team.rank() >> layout.log2_along;
    for (int number = 0; number < targets() && first_row + slot < job_.rows.size; ++number) {
      const Gathered from = gathered(slot, number);
      const auto count = static_cast<int>(clamp<std::int64_t>(job_.plan.capacity - from.first, 0,
                                                              min(from.census.survivors, room())));
      const Key* const keys = stored(slot, number);
      const KeyCodec<Key>& codec = job_.reader.codec;
      with_bits<Key>(codec.size, [&](auto bits) {
        auto* const to =
            static_cast<decltype(bits)*>(job_.survivors(task(first_row + slot, number)));
        KOGRAD_NO_UNROLL
        for (int i = team.rank() & (along - 1); i < count; i += along) {
          to[from.first + i].value = static_cast<decltype(bits.value)>(codec.decode(keys[i]));
        }
      });
    }
  }

 private:
  static constexpr int batch_size = RowSource<Key>::batch_size;

  struct Gathered {
    Census<std::uint32_t> census;
    std::int64_t first;  ///< Its place among the task's survivors.
  };

  KOGRAD_FUNCTION int targets() const {
    return Targets == 1 ? 1 : static_cast<int>(job_.targets.value());
  }
  KOGRAD_FUNCTION std::int64_t task(const std::int64_t row, const int number) const {
    return row * targets() + number;
  }
  KOGRAD_FUNCTION std::uint32_t room() const {
    return static_cast<std::uint32_t>(job_.plan.scratch_capacity);
  }

  KOGRAD_FUNCTION void store(const std::int64_t task, const std::int64_t place,
                             const Key key) const {
    if (place < job_.plan.capacity) {
      const KeyCodec<Key>& codec = job_.reader.codec;
      store_word(job_.survivors(task), place, codec.size, codec.decode(key));
    }
  }

  /// In sorted data a few segments hold all survivors. What exceeds scratch goes straight to the
  /// workspace, with one atomic for each warp and task.
  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void overflow(const Lanes& row_lanes, const std::int64_t task,
                                            const Key (&keys)[batch_size],
                                            const std::uint32_t marks, const std::uint32_t first,
                                            Key* const places) const {
    const std::uint32_t end = first + popcount(marks);
    const std::uint32_t spilled = max(end, room()) - max(first, room());
    const std::uint32_t so_far = row_lanes.sum_so_far(spilled);
    std::uint64_t start = 0;
    if (row_lanes.is_last() && so_far != 0) {
      start = fetch_add(&job_.state(task).census.survivors, so_far);
    }
    start = row_lanes.from_last(start) + so_far - spilled;
    for_each_marked<batch_size>(marks, first, [&](const std::uint32_t place, const int i) {
      if (place < room()) {
        places[place] = keys[i];
      } else {
        store(task, static_cast<std::int64_t>(start++), keys[i]);
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void publish(const std::int64_t task, const std::int64_t segment,
                                           Gathered& mine) const {
    const Census<std::uint32_t> seen = mine.census;
    Census<std::uint64_t>& all = job_.state(task).census;
    const auto first =
        static_cast<std::int64_t>(fetch_add(&all.survivors, min(seen.survivors, room())));
    fetch_add(&all.values, seen.values);
    fetch_add(&all.up_to_low, seen.up_to_low);
    if (seen.low_ties + seen.high_ties != 0) {
      fetch_add(&all.low_ties, seen.low_ties);
      fetch_add(&all.high_ties, seen.high_ties);
    }
    mine.first = first;
    if (job_.result.wants_positions()) {
      const bool together =
          seen.survivors <= room() && first + seen.survivors <= job_.plan.capacity;
      job_.notes(task)[segment] = {job_.segment_length(segment) - seen.values, seen.low_ties,
                                   seen.high_ties, seen.survivors, together ? first : -1};
      job_.ties(task)[segment] = {0, 0};
    }
  }

  FilterJob<Key> job_;
  Divisor tiles_;
  Placed<Gathered> gathered_;
  Placed<Key> stored_;
};

}  // namespace kograd::impl
