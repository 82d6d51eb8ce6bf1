/// \file
/// Middle rows that one team streams. No workspace.
///
/// If the plan keeps survivors, a bracket from a large sample leaves few enough for scratch, and
/// the row is read once. Otherwise a warp's small sample only sets the range of a first histogram,
/// and a second read collects one bin; this way a team can take a sector's worth of interleaved
/// rows. Each target has its own team; those of a row run together, and share it in the L2 cache.
#pragma once

#include "select/gpu/bracket.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/register_row.hpp"

namespace kograd::impl {

template <class Key, bool Keeps, bool Drops>
class SelectByTeam {
 public:
  static constexpr int max_threads = (Keeps ? 1 : 2) * gpu_tuning::stream_team_size;
  static constexpr int min_teams = Keeps ? 3 : 2;

  SelectByTeam(const SelectProblem& problem, const TeamPlan& plan, WorkspaceLayout& layout)
      : job_(problem, problem.by_address),
        positions_(walk_of(problem.by_address, element_position)),
        targets_(problem.rule.targets),
        plan_(plan),
        scratch_(layout, max(1 << plan.log2_across, 2), plan.log2_bins + plan.log2_across),
        survivors_(layout.add<Key>(plan.capacity)),
        steps_(layout.add<std::uint32_t>(job_.result.wants_positions() ? plan.capacity : 0)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const TeamSearch<Team, Key> searches(team, scratch_, Keeps ? 0 : plan_.log2_across);
    const std::int64_t tile = targets_.quotient(team.number());
    const auto target = static_cast<int>(team.number() - tile * targets_.value());
    const std::int64_t first_row = tile * searches.layout().across;
    const std::int64_t number = first_row + searches.layout().slot;
    const ValidSource<Key, Drops> row(job_, min(number, job_.rows.size - 1), 0,
                                      static_cast<int>(job_.reader.length()));

    ScratchSource<Key> kept{survivors_.in(team.scratch()), 0, steps_.in(team.scratch())};
    bool in_survivors = false;
    Bracket<Key> bracket{};
    if constexpr (Keeps) {
      bracket = draw_bracket(team, scratch_, job_, job_.rows(number), target, plan_.sampling,
                             survivors_.in(team.scratch()));
      kept.length = keep_survivors(team, searches, row, target, bracket, in_survivors);
    } else {
      first_histogram(team, searches, row, first_row, target);
    }
    if (Keeps && in_survivors) {
      searches.finish(kept);
    } else {
      searches.finish(row);
    }

    const Search<Key> found = searches.mine().search;
    const bool writes = searches.layout().place == 0 && number < job_.rows.size;
    const std::int64_t values = searches.mine().census.values;
    if (writes) {
      job_.write(job_.rows(number), target, values, found.keys());
    }
    if (!job_.result.wants_positions()) {
      return;
    }
    searches.start(job_.has_no_position(values) ? Search<Key>::among(-1, -1, 0, 1, false)
                                                : Search<Key>::among(0, row.length - 1, found.rank,
                                                                     found.count, found.is_pair));
    if (Keeps && in_survivors && bracket.low < found.low && found.next < bracket.high) {
      searches.finish(TieSource(kept, positions_, job_.reader.codec, found.keys(), 0, row.length));
    } else {
      searches.finish(TieSource(row, positions_, job_.reader.codec, found.keys(), 0, row.length));
    }
    if (writes) {
      const Pair<Key> places = searches.mine().search.keys();
      job_.result.write_positions(
          job_.result.of_target(job_.rows(number), target),
          {places.lower, places.upper < row.length ? places.upper : places.upper - row.length});
    }
  }

 private:
  /// Returns the number of survivors, and starts the search.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int keep_survivors(const Team& team,
                                                 const TeamSearch<Team, Key>& searches,
                                                 const ValidSource<Key, Drops>& row,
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

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void first_histogram(const Team& team,
                                                   const TeamSearch<Team, Key>& searches,
                                                   const ValidSource<Key, Drops>& row,
                                                   const std::int64_t first_row,
                                                   const int target) const {
    using Lanes = typename TeamSearch<Team, Key>::Lanes;
    searches.clear_bins();
    searches.for_each_slot([&](const Lanes& lanes, const int slot) {
      const Pair<Key> bracket = small_bracket(lanes, job_.row_or_last(first_row + slot), target);
      if (lanes.leads()) {
        searches.slot(slot) = {
            {bracket.lower, bracket.upper, missing_key<Key>(), 0, 0, false, false}, {}, {}};
      }
    });
    team.barrier();

    const KeyCodec<Key>& codec = job_.reader.codec;
    const Search<Key> range = searches.mine().search;
    const Unsigned<Key> width = distance(range.low, range.high);
    const int shift = range.shift(searches.log2_bins());
    Tally<Key, std::uint32_t> tally;
    std::uint32_t values = 0;
    std::uint32_t below = 0;
    searches.layout().stream(row, [&](const Batch& batch, const auto& keys) {
      int nans = 0;
      KOGRAD_UNROLL
      for (const Key key : keys) {
        count_if(codec.is_nan(key), nans);
        count_if(distance(codec.least, key) < distance(codec.least, range.low), below);
      }
      searches.add_to_histogram(keys, range.low, width, shift, tally);
      values += count_values(codec, row.batch_size, batch.count - popcount(batch.dropped), nans);
    });
    searches.merge(tally);
    add_up(searches.row_lanes(), values, searches.mine().census.values);
    add_up(searches.row_lanes(), below, searches.mine().census.up_to_low);
    team.barrier();

    searches.for_each_slot([&](const Lanes& lanes, const int slot) {
      searches.resume(lanes, slot, after_first_histogram(lanes, searches, slot, target));
    });
    team.barrier();
  }

  template <class Lanes, class Searches>
  KOGRAD_FUNCTION Search<Key> after_first_histogram(const Lanes& lanes, const Searches& searches,
                                                    const int number, const int target) const {
    const Slot<Key>& slot = searches.slot(number);
    const std::int64_t values = slot.census.values;
    const std::int64_t below = slot.census.up_to_low;  // The ties of `low` are in the histogram.
    if (job_.is_undefined(values)) {
      return Search<Key>::undefined(job_.reader.length() - values);
    }
    const Pair<std::int64_t> ranks = job_.rule.ranks(target, values);
    Search<Key> search = slot.search;
    search.is_pair = ranks.upper != ranks.lower;
    search.rank = ranks.lower - below;
    if (search.rank < 0) {
      return Search<Key>::among(job_.reader.codec.least, search.low - 1, ranks.lower, below,
                                search.is_pair);
    }
    const Bin bin = searches.find(lanes, number, search.rank);
    if (bin.count == 0) {
      return Search<Key>::among(search.high + 1, job_.reader.codec.greatest,
                                search.rank - bin.before, values - below - bin.before,
                                search.is_pair);
    }
    after_histogram(search, slot.tally, bin, searches.log2_bins());
    return search;
  }

  /// The bracket of a sample that one warp sorts.
  template <class Lanes>
  KOGRAD_FUNCTION Pair<Key> small_bracket(const Lanes& lanes, const RowOffsets& row,
                                          const int target) const {
    constexpr int log2_samples = 5;
    constexpr int per_lane = (1 << log2_samples) / Lanes::width;
    Key sample[per_lane];
    const auto step = [&](const int i) {
      return sample_step(lanes.lane() * per_lane + i, log2_samples, job_.reader.length());
    };
    job_.reader.gather(row[row_x], step, sample);
    const int values = lanes.sum(popcount(job_.to_sample(row[row_mask], step, sample)));
    sort_group(lanes, sample);
    const Pair<int> ranks = bracket_ranks(job_.rule.fraction(target, job_.reader.length()), values,
                                          plan_.sampling.deviations);
    const auto at = [&](const int rank) {
      return key_of_rank(lanes, sample, clamp(rank, 0, (1 << log2_samples) - 1));
    };
    const Pair<Key> keys{at(ranks.lower), at(ranks.upper)};
    return {ranks.lower < 0 ? job_.reader.codec.least : keys.lower,
            ranks.upper >= values ? job_.reader.codec.greatest : keys.upper};
  }

  SelectJob<Key> job_;
  Walk<1> positions_;
  Divisor targets_;
  TeamPlan plan_;
  SearchScratch<Key> scratch_;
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
      Teams<Space>::launch(
          space, label,
          {ceil_div(problem.row_count(), 1 << plan.log2_across) * problem.rule.targets,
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
