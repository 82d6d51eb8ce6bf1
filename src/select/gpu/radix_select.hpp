/// \file
/// Radix select by one team, for rows that are too long for registers. It needs no workspace. There
/// are two variants.
///
/// Usually a first read fills one histogram of the row, whose bins a small sample has placed, and a
/// second read collects the bin of each query. One team can then take several queries, and a cache
/// line of interleaved rows. The teams for further queries run beside it, and share its reads
/// through the L2 cache.
///
/// If `Filters`, the team first filters the row by a bracket from a large sample, as sample select
/// does. The candidates fit shared memory, so the row is read only once.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/first_histogram.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl::select::gpu {

template <class Key, bool Filters, bool HasMissing>
class RadixSelect {
 public:
  static constexpr int max_threads = (Filters ? 1 : 2) * tuning::stream_team_size;
  static constexpr int registers = Filters ? 80 : 64;

  // What `radix_select_params` reserves beside the candidates and their steps, or beside the bins.
  static_assert(SearchScratch<Key>::max_bytes(2, 1 << tuning::log2_team_bins) +
                    2 * scratch_alignment <=
                tuning::search_scratch_bytes);
  static_assert(SearchScratch<Key>::max_bytes(tuning::max_team_searches(sizeof(Key)), 0) +
                    tuning::max_tile_rows(sizeof(Key)) * sizeof(KeyBins<Key>) + scratch_alignment <=
                tuning::max_search_scratch_bytes);

  RadixSelect(const SelectProblem& problem, const RadixSelectParams& params,
              WorkspaceLayout& layout)
      : job_(problem, problem.by_address),
        positions_(indexer_of(problem.by_address, element_position)),
        teams_per_tile_(ceil_div(problem.rule.queries, params.queries)),
        params_(params),
        scratch_(layout, max(params.queries << params.log2_tile_rows, 2),
                 params.log2_bins + params.log2_tile_rows),
        row_bins_(layout.add<KeyBins<Key>>(Filters ? 0 : 1 << params.log2_tile_rows)),
        candidates_(layout.add<Key>(params.capacity)),
        steps_(layout.add<std::uint32_t>(job_.result.wants_positions() ? params.capacity : 0)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t tile = teams_per_tile_.quotient(team.number());
    const int first_query =
        static_cast<int>(team.number() - tile * teams_per_tile_.value()) * params_.queries;
    const TeamSearch<Team, Key> searches(
        team, scratch_, Filters ? 0 : params_.log2_tile_rows,
        Filters ? 1 : min(params_.queries, job_.rule.queries - first_query));
    const std::int64_t first_row = tile * searches.thread_map().tile_rows;
    const std::int64_t number = first_row + searches.thread_map().row;
    const ReadAheadSource<Key, HasMissing> row(job_, min(number, job_.rows.size - 1),
                                               searches.thread_map());

    ScratchSource<Key> kept{candidates_.in(team.scratch()), 0, steps_.in(team.scratch())};
    bool in_candidates = false;
    Bracket<Key> bracket{};
    if constexpr (Filters) {
      bracket = draw_bracket(team, scratch_, job_, job_.rows(number), first_query, params_.sampling,
                             candidates_.in(team.scratch()));
      kept.length = keep_candidates(team, searches, row, first_query, bracket, in_candidates);
    } else {
      const FirstHistogram<Team, Key> histogram{
          team, searches, job_, first_query, row_bins_.in(team.scratch()), params_.log2_bins};
      histogram.start_searches(row, first_row, params_.sampling.deviations);
    }
    if (Filters && in_candidates) {
      searches.finish(kept);
    } else {
      searches.finish(row);
    }

    const ThreadMap& map = searches.thread_map();
    const bool is_row = number < job_.rows.size;
    const std::int64_t values = searches.mine().counts.values;
    for (int t = map.thread; t < searches.queries() && is_row; t += 1 << map.log2_row_threads) {
      job_.write(job_.rows(number), first_query + t, values, searches.mine(t).search.keys());
    }
    KOGRAD_NO_UNROLL
    for (int t = 0; t < searches.queries() && job_.result.wants_positions(); ++t) {
      const Search<Key> found = searches.mine(t).search;
      searches.start(
          job_.has_no_position(values)
              ? Search<Key>::among(-1, -1, 0, 1, false)
              : Search<Key>::among(0, row.length - 1, found.rank, found.count, found.is_pair),
          t);
      if (Filters && in_candidates && bracket.low < found.low && found.next < bracket.high) {
        searches.finish(
            TieSource(kept, positions_, job_.reader.codec, found.keys(), 0, row.length));
      } else {
        searches.finish(TieSource(row, positions_, job_.reader.codec, found.keys(), 0, row.length));
      }
      if (is_row && map.thread == 0) {
        const Pair<Key> places = searches.mine(t).search.keys();
        job_.result.write_positions(
            job_.result.of_query(job_.rows(number), first_query + t),
            {places.lower, places.upper < row.length ? places.upper : places.upper - row.length});
      }
    }
  }

 private:
  /// Stores the keys inside the bracket in shared memory, starts the search, and returns their
  /// number.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int keep_candidates(const Team& team,
                                                  const TeamSearch<Team, Key>& searches,
                                                  const ReadAheadSource<Key, HasMissing>& row,
                                                  const int query, const Bracket<Key>& bracket,
                                                  bool& in_candidates) const {
    constexpr int size = RowSource<Key>::batch_size;
    BracketCounts<std::uint32_t>& counts = searches.mine().counts;
    if (team.rank() == 0) {
      counts = {};
    }
    team.barrier();
    Key* const stored = candidates_.in(team.scratch());
    std::uint32_t* const steps = steps_.in(team.scratch());
    const auto capacity = static_cast<std::uint32_t>(params_.capacity);
    const Bracket<Key> brackets[] = {bracket};
    filter_by_brackets(
        searches.thread_map(), searches.row_lanes(), row, brackets, 1,
        [&](int /*number*/) -> BracketCounts<std::uint32_t>& { return counts; },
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
    Search<Key> search = search_after_filter(counts, bracket, job_.reader.codec, job_.rule, query,
                                             row.length, in_candidates);
    in_candidates = in_candidates && counts.candidates <= capacity;
    searches.start(search);
    return static_cast<int>(counts.candidates);
  }

  SelectJob<Key> job_;
  StridedIndexer<1> positions_;
  Divisor teams_per_tile_;  // These take different queries of the same rows.
  RadixSelectParams params_;
  SearchScratch<Key> scratch_;
  Placed<KeyBins<Key>> row_bins_;
  Placed<Key> candidates_;  // Holds the sample before the filter runs.
  Placed<std::uint32_t> steps_;
};

template <class Space>
void radix_select(const Space& space, const SelectProblem& problem,
                  const RadixSelectParams& params) {
  with_key_and_missing(problem, [&](auto key, auto has_missing) {
    using Key = decltype(key);
    const auto launch = [&](auto filters, const char* label) {
      WorkspaceLayout layout(scratch_alignment);
      const RadixSelect<Key, decltype(filters)::value, decltype(has_missing)::value> kernel(
          problem, params, layout);
      Teams<Space>::launch(space, label,
                           {ceil_div(problem.row_count(), 1 << params.log2_tile_rows) *
                                ceil_div(problem.rule.queries, params.queries),
                            params.team_size, layout.bytes()},
                           kernel);
    };
    if (params.capacity > 0) {
      launch(std::true_type(), "kograd::select::radix_filtered");
    } else {
      launch(std::false_type(), "kograd::select::radix");
    }
  });
}

}  // namespace kograd::impl::select::gpu
