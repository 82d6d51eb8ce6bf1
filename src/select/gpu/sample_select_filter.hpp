/// \file
/// The second step of sample select, and its only full read of x: count each row against its
/// brackets, and store the candidates.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/sample_select_state.hpp"

namespace kograd::impl::select::gpu {

/// Each team takes one segment of `tile_rows` neighbouring rows, for up to `Queries` queries. It
/// gathers the candidates of each task in shared memory, and reserves their space in the workspace
/// with one atomic.
template <class Key, bool HasMissing, int Queries>
class FilterSegments {
 public:
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = Queries == 1 ? 64 : 80;

  /// `tiles` is the number of groups of `tile_rows` rows.
  FilterSegments(const SampleSelectJob<Key>& job, const std::int64_t tiles,
                 WorkspaceLayout& scratch)
      : job_(job),
        tiles_(tiles),
        gathered_(scratch.add<Gathered>(job.queries.value() << job.params.log2_tile_rows)),
        stored_(scratch.add<Key>((job.queries.value() << job.params.log2_tile_rows) *
                                 (job.params.scratch_capacity + 1))) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Lanes = LaneGroup<typename Team::Warp>;
    const ThreadMap map = ThreadMap::of(team, job_.params.log2_tile_rows);
    const Lanes row_lanes(team.rank(), map.tile_rows);
    const std::int64_t segment = tiles_.quotient(team.number());
    const std::int64_t first_row = (team.number() - segment * tiles_.value()) * map.tile_rows;
    const bool is_row = first_row + map.row < job_.rows.size;
    const std::int64_t row = is_row ? first_row + map.row : first_row;
    const auto gathered = [&](const int slot, const int number) -> Gathered& {
      return gathered_.in(team.scratch())[number * map.tile_rows + slot];
    };
    const auto stored = [&](const int slot, const int number) {
      return stored_.in(team.scratch()) + (number * map.tile_rows + slot) * (room() + 1);
    };

    // Unused brackets stay empty, and so have no candidates.
    Bracket<Key> brackets[Queries] = {};
    KOGRAD_UNROLL
    for (int number = 0; number < Queries; ++number) {
      if (number < queries() && map.thread == 0) {
        gathered(map.row, number).counts = {};
      }
      if (number < queries() && is_row) {
        brackets[number] = job_.state(task(row, number)).bracket;
      }
    }
    const ValidSource<Key, HasMissing> source(job_, row, job_.segment_begin(segment),
                                              job_.segment_length(segment));
    team.barrier();

    filter_by_brackets(
        map, row_lanes, source, brackets, queries(),
        [&](const int number) -> BracketCounts<std::uint32_t>& {
          return gathered(map.row, number).counts;
        },
        [&](const int number, const Batch& /*batch*/, const Key(&keys)[batch_size],
            const std::uint32_t marks, const std::uint32_t first) {
          Key* const places = stored(map.row, number);
          if (row_lanes.any(first + popcount(marks) > room())) {
            overflow(row_lanes, task(row, number), keys, marks, first, places);
          } else {
            store_marked(keys, marks, places + first);
          }
        });
    team.barrier();
    const int row_threads = 1 << map.log2_row_threads;
    for (int number = map.thread; number < queries() && is_row; number += row_threads) {
      publish(task(row, number), segment, gathered(map.row, number));
    }
    team.barrier();

    // Each row gets an equal part of the threads, so that their stores coalesce.
    const int slot = team.rank() >> map.log2_row_threads;
    for (int number = 0; number < queries() && first_row + slot < job_.rows.size; ++number) {
      const Gathered from = gathered(slot, number);
      const auto count = static_cast<int>(clamp<std::int64_t>(job_.params.capacity - from.first, 0,
                                                              min(from.counts.candidates, room())));
      const Key* const keys = stored(slot, number);
      const KeyCodec<Key>& codec = job_.reader.codec;
      with_bits<Key>(codec.size, [&](auto bits) {
        auto* const to =
            static_cast<decltype(bits)*>(job_.candidates(task(first_row + slot, number)));
        KOGRAD_NO_UNROLL
        for (int i = team.rank() & (row_threads - 1); i < count; i += row_threads) {
          to[from.first + i].value = static_cast<decltype(bits.value)>(codec.decode(keys[i]));
        }
      });
    }
  }

 private:
  static constexpr int batch_size = RowSource<Key>::batch_size;

  struct Gathered {
    BracketCounts<std::uint32_t> counts;
    std::int64_t first;  ///< Where these start among all candidates of the task.
  };

  // What `sample_select_params` reserves beside the candidates: for each task, its counts and a key
  // of padding.
  static_assert(Queries * (sizeof(Gathered) + sizeof(Key)) * tuning::max_tile_rows(sizeof(Key)) +
                    2 * scratch_alignment <=
                tuning::search_scratch_bytes);

  KOGRAD_FUNCTION int queries() const {
    return Queries == 1 ? 1 : static_cast<int>(job_.queries.value());
  }
  KOGRAD_FUNCTION std::int64_t task(const std::int64_t row, const int number) const {
    return row * queries() + number;
  }
  KOGRAD_FUNCTION std::uint32_t room() const {
    return static_cast<std::uint32_t>(job_.params.scratch_capacity);
  }

  KOGRAD_FUNCTION void store(const std::int64_t task, const std::int64_t place,
                             const Key key) const {
    if (place < job_.params.capacity) {
      const KeyCodec<Key>& codec = job_.reader.codec;
      store_word(job_.candidates(task), place, codec.size, codec.decode(key));
    }
  }

  /// In sorted data a few segments hold all candidates. Those that do not fit shared memory go
  /// straight to the workspace, with one atomic for each warp and task.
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
      start = fetch_add(&job_.state(task).counts.candidates, so_far);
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
    const BracketCounts<std::uint32_t> seen = mine.counts;
    BracketCounts<std::uint64_t>& all = job_.state(task).counts;
    const auto first =
        static_cast<std::int64_t>(fetch_add(&all.candidates, min(seen.candidates, room())));
    fetch_add(&all.values, seen.values);
    fetch_add(&all.up_to_low, seen.up_to_low);
    if (seen.low_ties + seen.high_ties != 0) {
      fetch_add(&all.low_ties, seen.low_ties);
      fetch_add(&all.high_ties, seen.high_ties);
    }
    mine.first = first;
    if (job_.result.wants_positions()) {
      const bool together =
          seen.candidates <= room() && first + seen.candidates <= job_.params.capacity;
      job_.segment_counts(task)[segment] = {job_.segment_length(segment) - seen.values,
                                            seen.low_ties, seen.high_ties, seen.candidates,
                                            together ? first : -1};
      job_.ties(task)[segment] = {0, 0};
    }
  }

  SampleSelectJob<Key> job_;
  Divisor tiles_;
  Placed<Gathered> gathered_;
  Placed<Key> stored_;
};

}  // namespace kograd::impl::select::gpu
