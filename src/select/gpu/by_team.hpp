/// \file
/// Middle rows that one team streams. No workspace.
///
/// If the plan keeps survivors, a bracket from a large sample leaves few enough for scratch, and
/// the row is read once. Otherwise a warp's small sample only places a first histogram, and a
/// second read collects the bin of each target; this way a team can take a cache line of
/// interleaved rows, and several targets. The teams of further targets run beside it, and share the
/// L2 cache.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/first_histogram.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl {

template <class Key, bool Keeps, bool Drops>
class SelectByTeam {
 public:
  static constexpr int max_threads = (Keeps ? 1 : 2) * gpu_tuning::stream_team_size;
  static constexpr int registers = Keeps ? 80 : 64;

  SelectByTeam(const SelectProblem& problem, const TeamPlan& plan, WorkspaceLayout& layout)
      : job_(problem, problem.by_address),
        positions_(indexer_of(problem.by_address, element_position)),
        turns_(ceil_div(problem.rule.targets, plan.targets)),
        plan_(plan),
        scratch_(layout, max(plan.targets << plan.log2_across, 2),
                 plan.log2_bins + plan.log2_across),
        row_bins_(layout.add<KeyBins<Key>>(Keeps ? 0 : 1 << plan.log2_across)),
        survivors_(layout.add<Key>(plan.capacity)),
        steps_(layout.add<std::uint32_t>(job_.result.wants_positions() ? plan.capacity : 0)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t tile = turns_.quotient(team.number());
    const int first_target =
        static_cast<int>(team.number() - tile * turns_.value()) * plan_.targets;
    const TeamSearch<Team, Key> searches(
        team, scratch_, Keeps ? 0 : plan_.log2_across,
        Keeps ? 1 : min(plan_.targets, job_.rule.targets - first_target));
    const std::int64_t first_row = tile * searches.layout().across;
    const std::int64_t number = first_row + searches.layout().slot;
    const ReadAheadSource<Key, Drops> row(job_, min(number, job_.rows.size - 1), searches.layout());

    ScratchSource<Key> kept{survivors_.in(team.scratch()), 0, steps_.in(team.scratch())};
    bool in_survivors = false;
    Bracket<Key> bracket{};
    if constexpr (Keeps) {
      bracket = draw_bracket(team, scratch_, job_, job_.rows(number), first_target, plan_.sampling,
                             survivors_.in(team.scratch()));
      kept.length = keep_survivors(team, searches, row, first_target, bracket, in_survivors);
    } else {
      const FirstHistogram<Team, Key> histogram{
          team, searches, job_, first_target, row_bins_.in(team.scratch()), plan_.log2_bins};
      histogram.start_searches(row, first_row, plan_.sampling.deviations);
    }
    if (Keeps && in_survivors) {
      searches.finish(kept);
    } else {
      searches.finish(row);
    }

    const Layout& layout = searches.layout();
    const bool is_row = number < job_.rows.size;
    const std::int64_t values = searches.mine().census.values;
    for (int t = layout.place; t < searches.targets() && is_row; t += 1 << layout.log2_along) {
      job_.write(job_.rows(number), first_target + t, values, searches.mine(t).search.keys());
    }
    KOGRAD_NO_UNROLL
    for (int t = 0; t < searches.targets() && job_.result.wants_positions(); ++t) {
      const Search<Key> found = searches.mine(t).search;
      searches.start(
          job_.has_no_position(values)
              ? Search<Key>::among(-1, -1, 0, 1, false)
              : Search<Key>::among(0, row.length - 1, found.rank, found.count, found.is_pair),
          t);
      if (Keeps && in_survivors && bracket.low < found.low && found.next < bracket.high) {
        searches.finish(
            TieSource(kept, positions_, job_.reader.codec, found.keys(), 0, row.length));
      } else {
        searches.finish(TieSource(row, positions_, job_.reader.codec, found.keys(), 0, row.length));
      }
      if (is_row && layout.place == 0) {
        const Pair<Key> places = searches.mine(t).search.keys();
        job_.result.write_positions(
            job_.result.of_target(job_.rows(number), first_target + t),
            {places.lower, places.upper < row.length ? places.upper : places.upper - row.length});
      }
    }
  }

 private:
  /// Returns the number of survivors, and starts the search.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int keep_survivors(const Team& team,
                                                 const TeamSearch<Team, Key>& searches,
                                                 const ReadAheadSource<Key, Drops>& row,
                                                 const int target, const Bracket<Key>& bracket,
                                                 bool& in_survivors) const {
    constexpr int size = RowSource<Key>::batch_size;
    Census<std::uint32_t>& census = searches.mine().census;
    if (team.rank() == 0) {
      census = {};
    }
    team.barrier();
    Key* const stored = survivors_.in(team.scratch());
    std::uint32_t* const steps = steps_.in(team.scratch());
    const auto capacity = static_cast<std::uint32_t>(plan_.capacity);
    const Bracket<Key> brackets[] = {bracket};
    take_census(
        searches.layout(), searches.row_lanes(), row, brackets, 1,
        [&](int /*number*/) -> Census<std::uint32_t>& { return census; },
        [&](int /*number*/, const Batch& batch, const Key(&keys)[size], const std::uint32_t marks,
            const std::uint32_t first) {
          if (first + popcount(marks) > capacity) {
            return;
          }
          for_each_marked<size>(marks, stored + first,
                                [&](Key* place, const int i) { *place = keys[i]; });
          if (job_.result.wants_positions()) {
            for_each_marked<size>(marks, steps + first, [&](std::uint32_t* place, int i) {
              *place = static_cast<std::uint32_t>(batch.step(i));
            });
          }
        });
    team.barrier();
    Search<Key> search = after_census(census, bracket, job_.reader.codec, job_.rule, target,
                                      row.length, in_survivors);
    in_survivors = in_survivors && census.survivors <= capacity;
    searches.start(search);
    return static_cast<int>(census.survivors);
  }

  SelectJob<Key> job_;
  StridedIndexer<1> positions_;
  Divisor turns_;  // The teams of a row.
  TeamPlan plan_;
  SearchScratch<Key> scratch_;
  Placed<KeyBins<Key>> row_bins_;
  Placed<Key> survivors_;  // First the sample.
  Placed<std::uint32_t> steps_;
};

template <class Space>
void select_by_team(const Space& space, const SelectProblem& problem, const TeamPlan& plan) {
  with_key_and_drops(problem, [&](auto key, auto drops) {
    using Key = decltype(key);
    const auto launch = [&](auto keeps, const char* label) {
      WorkspaceLayout layout(scratch_alignment);
      const SelectByTeam<Key, decltype(keeps)::value, decltype(drops)::value> kernel(problem, plan,
                                                                                     layout);
      Teams<Space>::launch(space, label,
                           {ceil_div(problem.row_count(), 1 << plan.log2_across) *
                                ceil_div(problem.rule.targets, plan.targets),
                            plan.team_size, layout.bytes()},
                           kernel);
    };
    if (plan.capacity > 0) {
      launch(std::true_type(), "kograd::select::team_keeping");
    } else {
      launch(std::false_type(), "kograd::select::team_rereading");
    }
  });
}

}  // namespace kograd::impl
