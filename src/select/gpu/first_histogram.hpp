/// \file
/// The first pass of a team's radix select: one histogram of each row, which serves all its
/// queries.
#pragma once

#include "select/gpu/key_bins.hpp"
#include "select/gpu/register_row.hpp"
#include "select/gpu/team_search.hpp"
#include "select/sampling.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The histogram of a row uses the bins of all the row's slots. The first of those slots counts its
/// values.
template <class Team, class Key>
struct FirstHistogram {
  using Lanes = LaneGroup<typename Team::Warp>;

  const Team& team;
  const TeamSearch<Team, Key>& searches;
  const SelectJob<Key>& job;
  int first_query;
  KeyBins<Key>* row_bins;  ///< In shared memory, one for each row.
  int log2_bins;           ///< The bins of one row's histogram.

  /// Starts each search on the bins that hold its ranks. `row` is the row of this thread.
  template <class Source>
  KOKKOS_FORCEINLINE_FUNCTION void start_searches(const Source& row, const std::int64_t first_row,
                                                  const float deviations) const {
    const int tile_rows = searches.thread_map().tile_rows;
    searches.clear_bins();
    searches.for_each_slot([&](const Lanes& lanes, const int slot) {
      if (slot < tile_rows) {
        const Pair<Key> core = small_bracket(lanes, job.row_or_last(first_row + slot), deviations);
        if (lanes.leads()) {
          row_bins[slot] = KeyBins<Key>(job.reader.codec, core, 1 << log2_bins);
          searches.slot(slot).counts = {};
        }
      }
    });
    team.barrier();
    count(row);
    team.barrier();
    searches.for_each_slot([&](const Lanes& lanes, const int slot) {
      const int query = first_query + (slot >> ceil_log2(tile_rows));
      const Search<Key> search = search_for(lanes, slot & (tile_rows - 1), query);
      if (lanes.leads()) {
        searches.assign(slot, search);
      }
    });
    team.barrier();
    searches.clear_bins();
    team.barrier();
  }

 private:
  KOGRAD_FUNCTION std::uint32_t* counts(const int row) const {
    return searches.bins(0) + row * ((1 << log2_bins) + 1);  // An odd pitch spreads over the banks.
  }

  template <class Source>
  KOKKOS_FORCEINLINE_FUNCTION void count(const Source& row) const {
    const KeyBins<Key> bins = row_bins[searches.thread_map().row];
    std::uint32_t* const mine = counts(searches.thread_map().row);
    std::uint32_t values = 0;
    searches.thread_map().stream(row, [&](const Batch& batch, auto& keys) {
      values += put_nans_last(job.reader.codec, batch.count - popcount(batch.dropped), keys);
      bins.for_each_bin(keys, [&](const int bin) { fetch_add(mine + bin, 1); });
    });
    reduce_and_add(searches.row_lanes(), values, searches.mine().counts.values);
  }

  KOGRAD_FUNCTION Search<Key> search_for(const Lanes& lanes, const int row, const int query) const {
    const auto values = static_cast<int>(searches.slot(row).counts.values);
    if (job.is_undefined(values)) {
      return Search<Key>::undefined(job.reader.length() - values);
    }
    const std::uint32_t* const of_row = counts(row);
    const auto find = [&](const int rank) {
      return find_bin<std::uint32_t>(lanes, 1 << log2_bins, rank,
                                     [&](const int bin) { return of_row[bin]; });
    };
    const auto keys_of = [&](const Bin& bin) {
      return row_bins[row].keys_of(job.reader.codec, static_cast<int>(bin.number));
    };
    const Pair<int> ranks = job.rule.ranks(query, values);
    const Bin lower = find(ranks.lower);
    Bin upper = ranks.upper < lower.before + lower.count ? lower : find(ranks.upper);
    if (lower.count + upper.count > searches.capacity()) {
      upper = lower;  // Looking for the next key costs less than another histogram.
    }
    return Search<Key>::among(keys_of(lower).lower, keys_of(upper).upper,
                              ranks.lower - lower.before,
                              min<std::int64_t>(upper.before + upper.count, values) - lower.before,
                              ranks.upper != ranks.lower);
  }

  /// Two keys that likely enclose the answers to all queries, from a sample that one warp sorts.
  KOGRAD_FUNCTION Pair<Key> small_bracket(const Lanes& lanes, const RowOffsets& row,
                                          const float deviations) const {
    constexpr int log2_samples = 5;
    constexpr int per_lane = (1 << log2_samples) / Lanes::width;
    Key sample[per_lane];
    const auto step = [&](const int i) {
      return sample_step(lanes.lane() * per_lane + i, log2_samples, job.reader.length());
    };
    job.reader.gather(row[row_x], step, sample);
    const int values = lanes.sum(popcount(job.to_sample(row[row_mask], step, sample)));
    sort_group(lanes, sample);
    Pair<float> fractions{1, 0};
    for (int query = first_query; query < first_query + searches.queries(); ++query) {
      const float fraction = job.rule.fraction(query, job.reader.length());
      fractions = {min(fractions.lower, fraction), max(fractions.upper, fraction)};
    }
    const auto at = [&](const int rank) {
      return min(key_of_rank(lanes, sample, clamp(rank, 0, max(values - 1, 0))),
                 job.reader.codec.greatest);
    };
    return {at(bracket_ranks(fractions.lower, values, deviations).lower),
            at(bracket_ranks(fractions.upper, values, deviations).upper)};
  }
};

}  // namespace kograd::impl::select::gpu
