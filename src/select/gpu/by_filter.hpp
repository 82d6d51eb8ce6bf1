/// \file
/// Long rows, each split over many teams: draw a bracket, read the row once to count it and store
/// its survivors, and narrow among those in rounds.
///
/// If the bracket misses or the survivors overflow, the same rounds read the row instead, so the
/// host never waits to find out. Rows that are done leave a round at once.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/filter_positions.hpp"
#include "select/gpu/filter_rounds.hpp"
#include "select/gpu/filter_state.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl {

/// One team for each row. It also clears the row's state.
template <class Key>
struct DrawBrackets {
  static constexpr int max_threads = gpu_tuning::max_sample_team_size;
  static constexpr int min_teams = 1;

  FilterJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<Key> sample;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t row = team.number();
    for (int bin = team.rank(); bin < (1 << job.plan.log2_bins); bin += team.size()) {
      job.bins(row)[bin] = 0;
    }
    const Bracket<Key> bracket =
        draw_bracket(team, scratch, job.reader, job.rows(row)[row_x], job.rule, job.plan.sampling,
                     sample.in(team.scratch()));
    if (team.rank() == 0) {
      job.state(row) = {bracket, {}, {}, false, {}, 0};
    }
  }
};

/// One team for each segment of `across` neighbouring rows. It gathers survivors in scratch, and
/// takes one place for them in the workspace.
template <class Key>
struct FilterSegments {
  static constexpr int max_threads = gpu_tuning::stream_team_size;
  static constexpr int min_teams = 4;
  static constexpr int batch_size = RowSource<Key>::batch_size;

  struct Gathered {
    Census<std::uint32_t> census;
    std::int64_t first;  ///< Its place among the row's survivors.
  };

  FilterJob<Key> job;
  Divisor tiles;  ///< Of `across` rows.
  Placed<Gathered> gathered;
  Placed<Key> stored;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Lanes = LaneGroup<typename Team::Warp>;
    const Layout layout = Layout::of(team, job.plan.log2_across);
    const Lanes row_lanes(team.rank(), layout.across);
    const std::int64_t segment = tiles.quotient(team.number());
    const std::int64_t first_row = (team.number() - segment * tiles.value()) * layout.across;
    const bool is_row = first_row + layout.slot < job.rows.size;
    const std::int64_t row = is_row ? first_row + layout.slot : first_row;
    Gathered& mine = gathered.in(team.scratch())[layout.slot];
    if (layout.place == 0) {
      mine.census = {};
    }
    // A bracket of one key has no survivors.
    const Bracket<Key> bracket = is_row ? job.state(row).bracket : Bracket<Key>{};
    const RowSource<Key> source{job.reader, job.rows(row)[row_x], job.segment_begin(segment),
                                job.segment_length(segment)};
    team.barrier();

    const auto room = static_cast<std::uint32_t>(job.plan.scratch_capacity);
    Key* const keys_of_row = stored.in(team.scratch()) + layout.slot * (room + 1);
    take_census(layout, row_lanes, source, bracket, mine.census,
                [&](const Batch& /*batch*/, const Key(&keys)[batch_size], const std::uint32_t marks,
                    const std::uint32_t first) {
                  const std::uint32_t end = first + popcount(marks);
                  if (row_lanes.any(end > room)) {
                    overflow(row_lanes, row, keys, marks, first, keys_of_row);
                  } else {
                    for_each_marked<batch_size>(marks, keys_of_row + first,
                                                [&](Key* place, const int i) { *place = keys[i]; });
                  }
                });
    team.barrier();
    if (layout.place == 0 && is_row) {
      publish(row, segment, mine);
    }
    team.barrier();

    // Each row gets an equal share of the threads, and these write neighbouring places.
    const int slot = team.rank() >> layout.log2_along;
    if (first_row + slot < job.rows.size) {
      const Gathered& from = gathered.in(team.scratch())[slot];
      const Key* const keys = stored.in(team.scratch()) + slot * (room + 1);
      const int along = 1 << layout.log2_along;
      const auto count = static_cast<int>(min(from.census.survivors, room));
      for (int i = team.rank() & (along - 1); i < count; i += along) {
        store(first_row + slot, from.first + i, keys[i]);
      }
    }
  }

 private:
  KOGRAD_FUNCTION void store(const std::int64_t row, const std::int64_t place,
                             const Key key) const {
    if (place < job.plan.capacity) {
      store_word(job.survivors(row), place, job.reader.codec.size, job.reader.codec.decode(key));
    }
  }

  /// In sorted data a few segments hold all survivors. What exceeds scratch goes straight to the
  /// workspace, with one atomic for each warp and row.
  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void overflow(const Lanes& row_lanes, const std::int64_t row,
                                            const Key (&keys)[batch_size],
                                            const std::uint32_t marks, const std::uint32_t first,
                                            Key* const keys_of_row) const {
    const auto room = static_cast<std::uint32_t>(job.plan.scratch_capacity);
    const std::uint32_t end = first + popcount(marks);
    const std::uint32_t spilled = max(end, room) - max(first, room);
    const std::uint32_t so_far = row_lanes.sum_so_far(spilled);
    std::uint64_t start = 0;
    if (row_lanes.is_last() && so_far != 0) {
      start = fetch_add(&job.state(row).census.survivors, so_far);
    }
    start = row_lanes.from_last(start) + so_far - spilled;
    for_each_marked<batch_size>(marks, first, [&](const std::uint32_t place, const int i) {
      if (place < room) {
        keys_of_row[place] = keys[i];
      } else {
        store(row, static_cast<std::int64_t>(start++), keys[i]);
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void publish(const std::int64_t row, const std::int64_t segment,
                                           Gathered& mine) const {
    const Census<std::uint32_t> seen = mine.census;
    const auto room = static_cast<std::uint32_t>(job.plan.scratch_capacity);
    Census<std::uint64_t>& all = job.state(row).census;
    const auto first =
        static_cast<std::int64_t>(fetch_add(&all.survivors, min(seen.survivors, room)));
    fetch_add(&all.values, seen.values);
    fetch_add(&all.up_to_low, seen.up_to_low);
    if (seen.low_ties + seen.high_ties != 0) {
      fetch_add(&all.low_ties, seen.low_ties);
      fetch_add(&all.high_ties, seen.high_ties);
    }
    mine.first = first;
    if (job.result.wants_positions()) {
      const bool together = seen.survivors <= room && first + seen.survivors <= job.plan.capacity;
      job.notes(row)[segment] = {job.segment_length(segment) - seen.values, seen.low_ties,
                                 seen.high_ties, seen.survivors, together ? first : -1};
      job.ties(row)[segment] = {0, 0};
    }
  }
};

template <class Key, class Space>
void launch_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                   std::byte* const workspace) {
  const FilterJob<Key> job(problem, plan, workspace);
  const std::int64_t rows = problem.row_count();
  // The members of a braced list are evaluated in order, and each takes its place in `scratch`.
  const auto launch = [&](const char* label, const std::int64_t teams, const int team_size,
                          const auto& make_kernel) {
    WorkspaceLayout scratch(scratch_alignment);
    const auto kernel = make_kernel(scratch);
    Teams<Space>::launch(space, label, {teams, team_size, scratch.bytes()}, kernel);
  };

  launch("kograd::select::draw_brackets", rows, plan.sample_team_size,
         [&](WorkspaceLayout& scratch) {
           return DrawBrackets<Key>{job,
                                    {scratch, 2, gpu_tuning::log2_team_bins},
                                    scratch.add<Key>(1 << plan.sampling.log2_samples)};
         });
  const int across = 1 << plan.log2_across;
  const std::int64_t tiles = ceil_div(rows, across);
  launch("kograd::select::filter", tiles * plan.segments, plan.team_size,
         [&](WorkspaceLayout& scratch) {
           return FilterSegments<Key>{job, Divisor(tiles),
                                      scratch.add<typename FilterSegments<Key>::Gathered>(across),
                                      scratch.add<Key>(across * (plan.scratch_capacity + 1))};
         });
  if (plan.log2_parts == 0) {
    launch("kograd::select::narrow_alone", rows, plan.round_team_size,
           [&](WorkspaceLayout& scratch) {
             return NarrowAlone<Key>{job, {scratch, 1, gpu_tuning::log2_team_bins}};
           });
  }
  const int rounds = plan.log2_parts == 0 ? 0 : narrowing_rounds(problem.type, plan.log2_bins);
  for (int round = 0; round < rounds; ++round) {
    launch("kograd::select::narrow_round", rows << plan.log2_parts, plan.round_team_size,
           [&](WorkspaceLayout& scratch) {
             return NarrowRound<Key>{job,
                                     {scratch, 1, plan.log2_bins},
                                     scratch.add<std::uint64_t>(1),
                                     scratch.add<std::uint64_t>(1 << plan.log2_bins),
                                     round == 0};
           });
  }
  if (problem.index == nullptr) {
    return;
  }
  const int team_warps = plan.team_size / Teams<Space>::Warp::width;
  launch("kograd::select::count_ties", ceil_div(rows * plan.segments, team_warps), plan.team_size,
         [&](WorkspaceLayout& /*scratch*/) {
           const Walk<1> positions = walk_of(problem.by_address, element_position);
           return CountTies<Key>{job, positions, positions.rank == 1 && positions.origin[0] == 0};
         });
  FilterJob<Key> by_position = job;
  by_position.reader.walk = walk_of(problem.by_position, element_x);
  launch("kograd::select::find_position", 2 * rows, plan.team_size, [&](WorkspaceLayout& scratch) {
    return FindPosition<Key>{by_position,
                             walk_of(problem.by_position, element_position),
                             {scratch, 1, gpu_tuning::log2_team_bins},
                             scratch.add<Bin>(1)};
  });
}

template <class Space>
void select_by_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                      std::byte* const workspace) {
  with_key_type(problem.type,
                [&](auto key) { launch_filter<decltype(key)>(space, problem, plan, workspace); });
}

}  // namespace kograd::impl
