/// \file
/// Drawing a bracket from a sample, and counting a row against it.
#pragma once

#include "select/gpu/plan.hpp"
#include "select/gpu/team_search.hpp"

#include <cmath>
#include <cstdint>

namespace kograd::impl {

/// The two ranks in a sample of `values` values whose keys bracket the wanted ranks of its row.
/// They may lie outside the sample; that end of the bracket is then open.
KOGRAD_FUNCTION Pair<int> bracket_ranks(const MiddleRule& rule, const int values,
                                        const float deviations) {
  // A sample rank near the middle is binomial, with a deviation of half the root.
  const int reach = static_cast<int>(deviations * sqrtf(static_cast<float>(values)) / 2);
  const Pair<int> ranks = rule.ranks(0, values);
  return values == 0 ? Pair<int>{-1, 0} : Pair<int>{ranks.lower - reach, ranks.upper + reach};
}

/// The bracket of one row, from a sample that the team draws into `sample`. Needs two slots.
template <class Team, class Key>
KOGRAD_FUNCTION Bracket<Key> draw_bracket(const Team& team, const SearchScratch<Key>& scratch,
                                          const RowReader<Key>& reader, const std::int64_t row,
                                          const MiddleRule& rule, const Sampling& sampling,
                                          Key* const sample) {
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
      return sample_step(number(i) < size ? number(i) : first, sampling.log2_samples,
                         reader.length());
    };
    Key keys[together];
    reader.gather(row, step, keys);
    reader.encode(keys);
    KOGRAD_UNROLL
    for (int i = 0; i < together; ++i) {
      if (number(i) < size) {
        sample[number(i)] = keys[i];
        values += reader.codec.is_nan(keys[i]) ? 0 : 1;
      }
    }
  }
  add_up(LaneGroup<typename Team::Warp>(team.rank()), values, all_values);
  team.barrier();
  values = static_cast<int>(all_values);

  // The two ends are searched side by side, or in turn by a team of one.
  const Pair<int> ranks = bracket_ranks(rule, values, sampling.deviations);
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

/// Counts this thread's share of `source` into `census`, which is in scratch. For each batch it
/// calls `keep(batch, keys, survivors, first)`: bit i of `survivors` marks key i, and they have the
/// places from `first` among the survivors of `census`.
template <class Lanes, class Key, class Keep>
KOGRAD_FUNCTION void take_census(const Layout& layout, const Lanes& row_lanes,
                                 const RowSource<Key>& source, const Bracket<Key>& bracket,
                                 Census<std::uint32_t>& census, const Keep& keep) {
  constexpr int size = RowSource<Key>::batch_size;
  const KeyCodec<Key>& codec = source.reader.codec;
  // Seen from the least value, all NaNs lie beyond the greatest.
  const Unsigned<Key> low = distance(codec.least, bracket.low);
  const Unsigned<Key> high = distance(codec.least, bracket.high);
  Census<std::uint32_t> mine;
  layout.stream(source, [&](const Batch& batch, const Key(&keys)[size]) {
    int nans = 0;
    std::uint32_t survivors = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < size; ++i) {
      const Unsigned<Key> offset = distance(codec.least, keys[i]);
      count_if(codec.is_nan(keys[i]), nans);
      count_if(offset <= low, mine.up_to_low);
      count_if((offset > low) & (offset < high), survivors, 1U << i);
    }
    if (bracket.counts_ties) {
      KOGRAD_UNROLL
      for (const Key key : keys) {
        count_if(key == bracket.low, mine.low_ties);
        count_if(key == bracket.high, mine.high_ties);
      }
    }
    mine.values += count_values(codec, size, batch.count, nans);
    keep(batch, keys, survivors,
         survivors != 0 ? fetch_add(&census.survivors, popcount(survivors)) : 0);
  });
  add_up(row_lanes, mine.values, census.values);
  add_up(row_lanes, mine.up_to_low, census.up_to_low);
  add_up(row_lanes, mine.low_ties, census.low_ties);
  add_up(row_lanes, low == high ? 0 : mine.high_ties, census.high_ties);
}

}  // namespace kograd::impl
