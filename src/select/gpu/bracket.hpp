/// \file
/// The two steps that every sample select here shares: take a bracket from a sample of the row, and
/// filter the row by that bracket.
#pragma once

#include "select/gpu/params.hpp"
#include "select/gpu/team_search.hpp"
#include "select/sampling.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// Names one of the 2^`log2_count` independent samples of a row.
struct SampleId {
  int number = 0;
  int log2_count = 0;
};

/// Draws a sample of one row into `sample`, and returns the bracket of `query`. Its two ends are
/// found by radix select in the sample, so `scratch` needs two slots.
template <class Team, class Key>
KOGRAD_FUNCTION Bracket<Key> draw_bracket(const Team& team, const SearchScratch<Key>& scratch,
                                          const SelectJob<Key>& job, const RowOffsets& row,
                                          const int query, const Sampling& sampling,
                                          Key* const sample, const SampleId draw = {}) {
  const RowReader<Key>& reader = job.reader;
  const int size = 1 << sampling.log2_samples;
  const TeamSearch<Team, Key> searches(team, scratch, team.size() > 1 ? 1 : 0);
  std::uint32_t& all_values = searches.slot(0).counts.values;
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
  reduce_and_add(LaneGroup<typename Team::Warp>(team.rank()), values, all_values);
  team.barrier();
  values = static_cast<int>(all_values);

  // Half the team searches for each end. A team of one thread takes them in turn.
  Pair<int> ranks =
      bracket_ranks(job.rule.fraction(query, reader.length()), values, sampling.deviations);
  if (draw.log2_count > 0) {
    // This bracket is narrow, so widen it by what rounding the ranks may have cost.
    ranks = {ranks.lower - 1, ranks.upper + 1};
  }
  const KeyCodec<Key>& codec = reader.codec;
  Bracket<Key> bracket{};
  for (int first = 0; first < 2; first += searches.thread_map().tile_rows) {
    const int rank = first + searches.thread_map().row == 0 ? ranks.lower : ranks.upper;
    const Key open_end = rank < 0 ? codec.least : codec.greatest;
    searches.start(rank < 0 || rank >= values
                       ? Search<Key>::among(open_end, open_end, 0, 2, false)
                       : Search<Key>::among(codec.least, codec.greatest, rank, values, false));
    searches.finish(ScratchSource<Key>{sample, size});
    for (int slot = 0; slot < searches.thread_map().tile_rows; ++slot) {
      const Search<Key>& end = searches.slot(slot).search;
      (first + slot == 0 ? bracket.low : bracket.high) = end.low;
      bracket.counts_ties = bracket.counts_ties || end.count > 1;
    }
  }
  bracket.counts_ties = bracket.counts_ties || bracket.low == bracket.high;
  team.barrier();
  return bracket;
}

/// Counts this thread's part of `source` against the first `used` of `brackets`. The counts of
/// bracket `number` are added to `counts_of(number)`, which is in shared memory.
///
/// For each batch of keys, and each bracket that can hold candidates, it calls
/// `keep(number, batch, keys, candidates, first)`. Bit i of `candidates` tells whether key i is
/// one, and they have the places from `first` on among the candidates of that bracket.
template <class Lanes, class Source, class Key, int Brackets, class CensusOf, class Keep>
KOGRAD_FUNCTION void filter_by_brackets(const ThreadMap& map, const Lanes& row_lanes,
                                        const Source& source,
                                        const Bracket<Key> (&brackets)[Brackets], const int used,
                                        const CensusOf& counts_of, const Keep& keep) {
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
  BracketCounts<std::uint32_t> mine[Brackets];
  map.stream(source, [&](const Batch& batch, const Key(&keys)[size]) {
    int nans = 0;
    KOGRAD_UNROLL
    for (const Key key : keys) {
      count_if(codec.is_nan(key), nans);
    }
    values += count_values(codec, size, batch.count - popcount(batch.dropped), nans);
    for_each_bracket([&](const int number, const Bracket<Key>& bracket) {
      // Measured from the least value, all NaNs lie beyond the greatest.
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
      const std::uint32_t candidates =
          mark_if<size>([&](const int i) { return offset(i) < high; }) & ~passed;
      if (bracket.counts_ties) {
        mine[number].high_ties += ties_of(bracket.high);
      }
      keep(number, batch, keys, candidates,
           candidates != 0 ? fetch_add(&counts_of(number).candidates, popcount(candidates)) : 0);
    });
  });
  for_each_bracket([&](const int number, const Bracket<Key>& bracket) {
    BracketCounts<std::uint32_t>& counts = counts_of(number);
    reduce_and_add(row_lanes, values, counts.values);
    reduce_and_add(row_lanes, mine[number].up_to_low, counts.up_to_low);
    reduce_and_add(row_lanes, mine[number].low_ties, counts.low_ties);
    reduce_and_add(row_lanes, bracket.low == bracket.high ? 0 : mine[number].high_ties,
                   counts.high_ties);
  });
}

}  // namespace kograd::impl::select::gpu
