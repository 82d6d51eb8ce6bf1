/// \file
/// Drawing a bracket from a sample, and counting a row against it.
#pragma once

#include "select/gpu/plan.hpp"
#include "select/gpu/team_search.hpp"

#include <cstdint>

namespace kograd::impl {

/// One of 2^`log2_count` independent samples of a row.
struct Draw {
  int number = 0;
  int log2_count = 0;
};

/// The bracket of a target in one row, from a sample that the team draws into `sample`. Needs two
/// slots.
template <class Team, class Key>
KOGRAD_FUNCTION Bracket<Key> draw_bracket(const Team& team, const SearchScratch<Key>& scratch,
                                          const SelectJob<Key>& job, const RowOffsets& row,
                                          const int target, const Sampling& sampling,
                                          Key* const sample, const Draw draw = {}) {
  const RowReader<Key>& reader = job.reader;
  const int size = 1 << sampling.log2_samples;
  const TeamSearch<Team, Key> searches(team, scratch, team.size() > 1 ? 1 : 0);
  std::uint32_t& all_values = searches.slot(0).census.values;
  if (team.rank() == 0) {
    all_values = 0;
  }
  team.barrier();
  int values = 0;
  constexpr int together = 8;
  for (int first = team.rank(); first < size; first += together * team.size()) {
    const auto number = [&](const int i) { return first + i * team.size(); };
    const auto step = [&](const int i) {
      return sample_step(draw.number * size + (number(i) < size ? number(i) : first),
                         sampling.log2_samples, reader.length());
    };
    Key keys[together];
    reader.gather(row[row_x], step, keys);
    const std::uint32_t valid = job.to_sample(row[row_mask], step, keys);
    KOGRAD_UNROLL
    for (int i = 0; i < together; ++i) {
      if (number(i) < size) {
        sample[number(i)] = keys[i];
        values += static_cast<int>((valid >> i) & 1U);
      }
    }
  }
  add_up(LaneGroup<typename Team::Warp>(team.rank()), values, all_values);
  team.barrier();
  values = static_cast<int>(all_values);

  // The two ends are searched side by side, or in turn by a team of one.
  Pair<int> ranks =
      bracket_ranks(job.rule.fraction(target, reader.length()), values, sampling.deviations);
  if (draw.log2_count > 0) {
    // So narrow a bracket cannot spare what its ranks lose by rounding.
    ranks = {ranks.lower - 1, ranks.upper + 1};
  }
  const KeyCodec<Key>& codec = reader.codec;
  Bracket<Key> bracket{};
  for (int first = 0; first < 2; first += searches.layout().across) {
    const int rank = first + searches.layout().slot == 0 ? ranks.lower : ranks.upper;
    const Key open_end = rank < 0 ? codec.least : codec.greatest;
    searches.start(rank < 0 || rank >= values
                       ? Search<Key>::among(open_end, open_end, 0, 2, false)
                       : Search<Key>::among(codec.least, codec.greatest, rank, values, false));
    searches.finish(ScratchSource<Key>{sample, size});
    for (int slot = 0; slot < searches.layout().across; ++slot) {
      const Search<Key>& end = searches.slot(slot).search;
      (first + slot == 0 ? bracket.low : bracket.high) = end.low;
      bracket.counts_ties = bracket.counts_ties || end.count > 1;
    }
  }
  bracket.counts_ties = bracket.counts_ties || bracket.low == bracket.high;
  team.barrier();
  return bracket;
}

/// Counts this thread's share of `source` against the first `used` of `brackets`, each into its
/// `census_of(number)`, which is in scratch. For each batch and bracket that can have survivors it
/// calls `keep(number, batch, keys, survivors, first)`: bit i of `survivors` marks key i, and they
/// have the places from `first` among the survivors of that census.
template <class Lanes, class Source, class Key, int Brackets, class CensusOf, class Keep>
KOGRAD_FUNCTION void take_census(const Layout& layout, const Lanes& row_lanes, const Source& source,
                                 const Bracket<Key> (&brackets)[Brackets], const int used,
                                 const CensusOf& census_of, const Keep& keep) {
  constexpr int size = RowSource<Key>::batch_size;
  const KeyCodec<Key>& codec = source.reader.codec;
  const auto for_each_bracket = [&](const auto& visit) {
    KOGRAD_UNROLL
    for (int number = 0; number < Brackets; ++number) {
      if (number == 0 || number < used) {
        visit(number, brackets[number]);
      }
    }
  };
  std::uint32_t values = 0;
  Census<std::uint32_t> mine[Brackets];
  layout.stream(source, [&](const Batch& batch, const Key(&keys)[size]) {
    int nans = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      count_if(codec.is_nan(key), nans);
    }
    values += count_values(codec, size, batch.count - popcount(batch.dropped), nans);
    for_each_bracket([&](const int number, const Bracket<Key>& bracket) {
      // Seen from the least value, all NaNs lie beyond the greatest.
      const Unsigned<Key> low = distance(codec.least, bracket.low);
      const Unsigned<Key> high = distance(codec.least, bracket.high);
      const auto offset = [&](const int i) { return distance(codec.least, keys[i]); };
      const auto ties_of = [&](const Key end) {
        return popcount(mark_if<size>([&](const int i) { return keys[i] == end; }));
      };
      const std::uint32_t passed = mark_if<size>([&](const int i) { return offset(i) <= low; });
      mine[number].up_to_low += popcount(passed);
      if (bracket.counts_ties) {
        mine[number].low_ties += ties_of(bracket.low);
      }
      if (!row_lanes.any(low != high)) {
        return;
      }
      const std::uint32_t survivors =
          mark_if<size>([&](const int i) { return offset(i) < high; }) & ~passed;
      if (bracket.counts_ties) {
        mine[number].high_ties += ties_of(bracket.high);
      }
      keep(number, batch, keys, survivors,
           survivors != 0 ? fetch_add(&census_of(number).survivors, popcount(survivors)) : 0);
    });
  });
  for_each_bracket([&](const int number, const Bracket<Key>& bracket) {
    Census<std::uint32_t>& census = census_of(number);
    add_up(row_lanes, values, census.values);
    add_up(row_lanes, mine[number].up_to_low, census.up_to_low);
    add_up(row_lanes, mine[number].low_ties, census.low_ties);
    add_up(row_lanes, bracket.low == bracket.high ? 0 : mine[number].high_ties, census.high_ties);
  });
}

}  // namespace kograd::impl
