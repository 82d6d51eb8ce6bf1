/// \file
/// Long rows, each split over many teams: draw a bracket, read the row once to count it and store
/// its survivors, and narrow among those in rounds.
///
/// If the bracket misses or the survivors overflow, the same rounds read the row instead, so the
/// host never waits to find out. Rows that are done leave a round at once.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/filter_positions.hpp"
#include "select/gpu/filter_state.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl {

/// One team for each row. It also clears the row's state.
template <class Key>
struct DrawBrackets {
  static constexpr int max_threads = 1024;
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
  static constexpr int batch_size = SelectSource<Key>::batch_size;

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
    const SelectSource<Key> source{job.reader, job.rows(row)[row_x], job.segment_begin(segment),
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

/// `parts` teams for each row make one pass together; the last to finish advances the search.
template <class Key>
struct NarrowRound {
  static constexpr int max_threads = gpu_tuning::stream_team_size;
  static constexpr int min_teams = 4;

  FilterJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<std::uint64_t> broadcast;
  bool is_first;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t row = team.number() >> job.plan.log2_parts;
    const std::int64_t part = team.number() - (row << job.plan.log2_parts);
    FilteredRow<Key>& state = job.state(row);
    bool in_survivors = false;
    Search<Key> search = is_first ? first_search(state, in_survivors) : state.search;
    if (search.is_done) {
      if (is_first && part == 0 && team.rank() == 0) {
        conclude(row, search);
      }
      return;
    }
    in_survivors = is_first ? in_survivors : state.in_survivors;

    const std::int64_t length =
        in_survivors ? static_cast<std::int64_t>(state.census.survivors) : job.reader.length();
    const std::int64_t granule = std::int64_t{team.size()} * SelectSource<Key>::batch_size;
    const std::int64_t share = ((length >> job.plan.log2_parts) + granule) & -granule;
    const std::int64_t begin = min(part * share, length);
    const TeamSearch<Team, Key> searches(team, scratch, 0);
    searches.start(search);
    searches.pass(SelectSource<Key>{job.reader, job.rows(row)[row_x], begin,
                                    static_cast<int>(min(share, length - begin)),
                                    in_survivors ? job.survivors(row) : nullptr});
    team.barrier();
    const bool collects = search.collects(searches.capacity());
    if (!publish(team, searches, row, collects)) {
      return;
    }

    const Tally<Key, std::uint64_t> tally{
        load_fresh(state.tally.least), load_fresh(state.tally.greatest),
        load_fresh(state.tally.beyond), load_fresh(state.tally.collected)};
    std::uint64_t* const bins = job.bins(row);
    for (int i = team.rank(); i < static_cast<int>(tally.collected); i += team.size()) {
      searches.candidates(0)[i] = load_fresh(reinterpret_cast<const Key*>(bins)[i]);
    }
    team.barrier();
    searches.for_each_slot([&](const auto& lanes, int /*slot*/) {
      if (collects) {
        after_collecting(lanes, search, tally, searches.candidates(0));
      } else {
        const Bin bin = find_bin<std::uint64_t>(lanes, 1 << job.plan.log2_bins, search.rank,
                                                [&](const int i) { return load_fresh(bins[i]); });
        after_histogram(search, tally, bin, job.plan.log2_bins);
      }
      if (lanes.leads()) {
        state.in_survivors = in_survivors;
        state.tally = {};
        state.arrivals = 0;
        conclude(row, search);
      }
    });
    team.barrier();
    for (int bin = team.rank(); bin < (1 << job.plan.log2_bins) && !collects; bin += team.size()) {
      bins[bin] = 0;
    }
  }

 private:
  KOGRAD_FUNCTION Search<Key> first_search(const FilteredRow<Key>& state,
                                           bool& in_survivors) const {
    const Search<Key> search = after_census(state.census, state.bracket, job.reader.codec, job.rule,
                                            job.reader.length(), in_survivors);
    in_survivors =
        in_survivors && static_cast<std::int64_t>(state.census.survivors) <= job.plan.capacity;
    return search;
  }

  KOGRAD_FUNCTION void conclude(const std::int64_t row, const Search<Key>& search) const {
    job.state(row).search = search;
    if (search.is_done) {
      job.result.write_value(job.rows(row), search.keys());
    }
  }

  /// Adds this team's pass to the row's. Returns whether it was the last to do so.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool publish(const Team& team, const TeamSearch<Team, Key>& searches,
                                           const std::int64_t row, const bool collects) const {
    FilteredRow<Key>& state = job.state(row);
    const Tally<Key, std::uint32_t> tally = searches.mine().tally;
    std::uint64_t& shared = *broadcast.in(team.scratch());
    if (team.rank() == 0) {
      fetch_min(&state.tally.least, tally.least);
      fetch_max(&state.tally.greatest, tally.greatest);
      fetch_min(&state.tally.beyond, tally.beyond);
      shared = tally.collected != 0 ? fetch_add(&state.tally.collected, tally.collected) : 0;
    }
    if (collects) {
      team.barrier();
      for (int i = team.rank(); i < static_cast<int>(tally.collected); i += team.size()) {
        reinterpret_cast<Key*>(job.bins(row))[shared + i] = searches.candidates(0)[i];
      }
    } else {
      for (int bin = team.rank(); bin < (1 << job.plan.log2_bins); bin += team.size()) {
        if (const std::uint32_t count = searches.bins(0)[bin]; count != 0) {
          fetch_add(job.bins(row) + bin, count);
        }
      }
    }
    Kokkos::memory_fence();
    team.barrier();
    if (team.rank() == 0) {
      shared = fetch_add(&state.arrivals, 1);
      Kokkos::memory_fence();
    }
    team.barrier();
    return shared + 1 == std::uint64_t{1} << job.plan.log2_parts;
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
  constexpr int log2_local_bins = 10;

  launch(
      "kograd::select::draw_brackets", rows, plan.sample_team_size, [&](WorkspaceLayout& scratch) {
        return DrawBrackets<Key>{
            job, {scratch, 2, log2_local_bins}, scratch.add<Key>(1 << plan.sampling.log2_samples)};
      });
  const int across = 1 << plan.log2_across;
  const std::int64_t tiles = ceil_div(rows, across);
  launch("kograd::select::filter", tiles * plan.segments, plan.team_size,
         [&](WorkspaceLayout& scratch) {
           return FilterSegments<Key>{job, Divisor(tiles),
                                      scratch.add<typename FilterSegments<Key>::Gathered>(across),
                                      scratch.add<Key>(across * (plan.scratch_capacity + 1))};
         });
  for (int round = 0; round < narrowing_rounds(problem.type, plan.log2_bins); ++round) {
    launch("kograd::select::narrow", rows << plan.log2_parts, plan.team_size,
           [&](WorkspaceLayout& scratch) {
             return NarrowRound<Key>{
                 job, {scratch, 1, plan.log2_bins}, scratch.add<std::uint64_t>(1), round == 0};
           });
  }
  if (problem.index == nullptr) {
    return;
  }
  const int team_warps = plan.team_size / Teams<Space>::Warp::width;
  launch("kograd::select::count_ties", ceil_div(rows * plan.segments, team_warps), plan.team_size,
         [&](WorkspaceLayout& /*scratch*/) {
           return CountTies<Key>{job, steps_are_positions(problem.by_address)};
         });
  FilterJob<Key> by_position = job;
  by_position.reader.walk = problem.by_position;
  launch("kograd::select::find_position", 2 * rows, plan.team_size, [&](WorkspaceLayout& scratch) {
    return FindPosition<Key>{by_position, {scratch, 1, log2_local_bins}, scratch.add<Bin>(1)};
  });
}

template <class Space>
void select_by_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                      std::byte* const workspace) {
  with_key_type(problem.type,
                [&](auto key) { launch_filter<decltype(key)>(space, problem, plan, workspace); });
}

}  // namespace kograd::impl
