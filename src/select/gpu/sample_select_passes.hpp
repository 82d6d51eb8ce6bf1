/// \file
/// The third step of sample select: radix select among the candidates of each task, or in the whole
/// row if the bracket missed or overflowed.
#pragma once

#include "select/gpu/sample_select_state.hpp"
#include "select/gpu/team_search.hpp"

namespace kograd::impl::select::gpu {

/// If there are enough tasks to fill the GPU, one team makes all passes of a task.
template <class Key, bool HasMissing>
struct RadixPassesInOneTeam {
  static constexpr int max_threads = tuning::round_team_size;
  static constexpr int registers = 64;

  SampleSelectJob<Key> job;
  SearchScratch<Key> scratch;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number();
    bool in_candidates = false;
    const TeamSearch<Team, Key> searches(team, scratch, 0);
    searches.start(job.first_search(task, in_candidates));
    const auto length =
        static_cast<int>(in_candidates ? job.state(task).counts.candidates : job.reader.length());
    searches.finish(ValidSource<Key, HasMissing>{job, job.row_of(task), 0, length,
                                                 in_candidates ? job.candidates(task) : nullptr});
    if (team.rank() == 0) {
      job.save_search(task, searches.mine().search);
    }
  }
};

/// One pass of radix select, which 2^`log2_parts` teams share for each task. The last team to
/// finish advances the search.
template <class Key, bool HasMissing>
struct RadixPass {
  static constexpr int max_threads = tuning::round_team_size;
  static constexpr int registers = 64;

  SampleSelectJob<Key> job;
  SearchScratch<Key> scratch;
  Placed<std::uint64_t> broadcast;
  Placed<std::uint64_t> all_bins;  ///< The last team's copy of the task's histogram or candidates.
  bool is_first;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number() >> job.params.log2_parts;
    const std::int64_t part = team.number() - (task << job.params.log2_parts);
    TaskState<Key>& state = job.state(task);
    bool in_candidates = false;
    Search<Key> search = is_first ? job.first_search(task, in_candidates) : state.search;
    if (search.is_done) {
      if (is_first && part == 0 && team.rank() == 0) {
        job.save_search(task, search);
      }
      return;
    }
    in_candidates = is_first ? in_candidates : state.in_candidates;

    const std::int64_t length =
        in_candidates ? static_cast<std::int64_t>(state.counts.candidates) : job.reader.length();
    const std::int64_t granule = std::int64_t{team.size()} * RowSource<Key>::batch_size;
    const std::int64_t share = ((length >> job.params.log2_parts) + granule) & -granule;
    const std::int64_t begin = min(part * share, length);
    const TeamSearch<Team, Key> searches(team, scratch, 0);
    searches.start(search);
    searches.pass(ValidSource<Key, HasMissing>{job, job.row_of(task), begin,
                                               static_cast<int>(min(share, length - begin)),
                                               in_candidates ? job.candidates(task) : nullptr});
    team.barrier();
    const bool collects = search.collects(searches.capacity());
    if (!publish(team, searches, task, collects)) {
      return;
    }

    const PassSummary<Key, std::uint64_t> summary{
        load_fresh(state.summary.least), load_fresh(state.summary.greatest),
        load_fresh(state.summary.beyond), load_fresh(state.summary.collected)};
    std::uint64_t* const bins = job.bins(task);
    std::uint64_t* const copy = all_bins.in(team.scratch());
    for (int i = team.rank(); i < static_cast<int>(summary.collected); i += team.size()) {
      reinterpret_cast<Key*>(copy)[i] = load_fresh(reinterpret_cast<const Key*>(bins)[i]);
    }
    for (int bin = team.rank(); bin < (1 << job.params.log2_bins) && !collects;
         bin += team.size()) {
      copy[bin] = load_fresh(bins[bin]);
    }
    team.barrier();
    // This is a loop of its own, because a store after each load above tripled the kernel's time.
    for (int bin = team.rank(); bin < (1 << job.params.log2_bins) && !collects;
         bin += team.size()) {
      bins[bin] = 0;
    }
    searches.for_each_slot([&](const auto& lanes, int /*slot*/) {
      if (collects) {
        after_collecting(lanes, search, summary, reinterpret_cast<const Key*>(copy));
      } else {
        const Bin bin = find_bin<std::uint64_t>(lanes, 1 << job.params.log2_bins, search.rank,
                                                [&](const int i) { return copy[i]; });
        after_histogram(search, summary, bin, job.params.log2_bins);
      }
      if (lanes.leads()) {
        state.in_candidates = in_candidates;
        state.summary = {};
        state.arrivals = 0;
        job.save_search(task, search);
      }
    });
  }

 private:
  /// Adds this team's histogram or candidates to the task's. Returns whether this team was the
  /// last.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool publish(const Team& team, const TeamSearch<Team, Key>& searches,
                                           const std::int64_t task, const bool collects) const {
    TaskState<Key>& state = job.state(task);
    const PassSummary<Key, std::uint32_t> summary = searches.mine().summary;
    std::uint64_t& shared = *broadcast.in(team.scratch());
    if (team.rank() == 0) {
      fetch_min(&state.summary.least, summary.least);
      fetch_max(&state.summary.greatest, summary.greatest);
      fetch_min(&state.summary.beyond, summary.beyond);
      shared = summary.collected != 0 ? fetch_add(&state.summary.collected, summary.collected) : 0;
    }
    if (collects) {
      team.barrier();
      for (int i = team.rank(); i < static_cast<int>(summary.collected); i += team.size()) {
        reinterpret_cast<Key*>(job.bins(task))[shared + i] = searches.candidates(0)[i];
      }
    } else {
      for (int bin = team.rank(); bin < (1 << job.params.log2_bins); bin += team.size()) {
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
    return shared + 1 == std::uint64_t{1} << job.params.log2_parts;
  }
};

}  // namespace kograd::impl::select::gpu
