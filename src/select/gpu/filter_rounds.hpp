/// \file
/// The filter regime's search among the survivors of a row, or in the row if they do not serve.
#pragma once

#include "select/gpu/filter_state.hpp"
#include "select/gpu/team_search.hpp"

namespace kograd::impl {

/// With tasks enough to fill the GPU, one team for each makes all its passes.
template <class Key, bool Drops>
struct NarrowAlone {
  static constexpr int max_threads = gpu_tuning::round_team_size;
  static constexpr int registers = 64;

  FilterJob<Key> job;
  SearchScratch<Key> scratch;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number();
    bool in_survivors = false;
    const TeamSearch<Team, Key> searches(team, scratch, 0);
    searches.start(job.first_search(task, in_survivors));
    const auto length =
        static_cast<int>(in_survivors ? job.state(task).census.survivors : job.reader.length());
    searches.finish(ValidSource<Key, Drops>{job, job.row_of(task), 0, length,
                                            in_survivors ? job.survivors(task) : nullptr});
    if (team.rank() == 0) {
      job.conclude(task, searches.mine().search);
    }
  }
};

/// `parts` teams for each task make one pass together; the last to finish advances the search.
template <class Key, bool Drops>
struct NarrowRound {
  static constexpr int max_threads = gpu_tuning::round_team_size;
  static constexpr int registers = 64;

  FilterJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<std::uint64_t> broadcast;
  Placed<std::uint64_t> all_bins;  ///< The last team's copy of the task's histogram or candidates.
  bool is_first;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number() >> job.plan.log2_parts;
    const std::int64_t part = team.number() - (task << job.plan.log2_parts);
    FilterTask<Key>& state = job.state(task);
    bool in_survivors = false;
    Search<Key> search = is_first ? job.first_search(task, in_survivors) : state.search;
    if (search.is_done) {
      if (is_first && part == 0 && team.rank() == 0) {
        job.conclude(task, search);
      }
      return;
    }
    in_survivors = is_first ? in_survivors : state.in_survivors;

    const std::int64_t length =
        in_survivors ? static_cast<std::int64_t>(state.census.survivors) : job.reader.length();
    const std::int64_t granule = std::int64_t{team.size()} * RowSource<Key>::batch_size;
    const std::int64_t share = ((length >> job.plan.log2_parts) + granule) & -granule;
    const std::int64_t begin = min(part * share, length);
    const TeamSearch<Team, Key> searches(team, scratch, 0);
    searches.start(search);
    searches.pass(ValidSource<Key, Drops>{job, job.row_of(task), begin,
                                          static_cast<int>(min(share, length - begin)),
                                          in_survivors ? job.survivors(task) : nullptr});
    team.barrier();
    const bool collects = search.collects(searches.capacity());
    if (!publish(team, searches, task, collects)) {
      return;
    }

    const Tally<Key, std::uint64_t> tally{
        load_fresh(state.tally.least), load_fresh(state.tally.greatest),
        load_fresh(state.tally.beyond), load_fresh(state.tally.collected)};
    std::uint64_t* const bins = job.bins(task);
    std::uint64_t* const copy = all_bins.in(team.scratch());
    for (int i = team.rank(); i < static_cast<int>(tally.collected); i += team.size()) {
      reinterpret_cast<Key*>(copy)[i] = load_fresh(reinterpret_cast<const Key*>(bins)[i]);
    }
    for (int bin = team.rank(); bin < (1 << job.plan.log2_bins) && !collects; bin += team.size()) {
      copy[bin] = load_fresh(bins[bin]);
    }
    team.barrier();
    // Not in the loop above: there a store behind each load tripled the kernel's time.
    for (int bin = team.rank(); bin < (1 << job.plan.log2_bins) && !collects; bin += team.size()) {
      bins[bin] = 0;
    }
    searches.for_each_slot([&](const auto& lanes, int /*slot*/) {
      if (collects) {
        after_collecting(lanes, search, tally, reinterpret_cast<const Key*>(copy));
      } else {
        const Bin bin = find_bin<std::uint64_t>(lanes, 1 << job.plan.log2_bins, search.rank,
                                                [&](const int i) { return copy[i]; });
        after_histogram(search, tally, bin, job.plan.log2_bins);
      }
      if (lanes.leads()) {
        state.in_survivors = in_survivors;
        state.tally = {};
        state.arrivals = 0;
        job.conclude(task, search);
      }
    });
  }

 private:
  /// Adds this team's pass to the task's. Returns whether it was the last to do so.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool publish(const Team& team, const TeamSearch<Team, Key>& searches,
                                           const std::int64_t task, const bool collects) const {
    FilterTask<Key>& state = job.state(task);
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
        reinterpret_cast<Key*>(job.bins(task))[shared + i] = searches.candidates(0)[i];
      }
    } else {
      for (int bin = team.rank(); bin < (1 << job.plan.log2_bins); bin += team.size()) {
        if (const std::uint32_t count = searches.bins(0)[bin]; count != 0) {
          fetch_add(job.bins(task) + bin, count);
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

}  // namespace kograd::impl
