/// \file
/// The last step of sample select: the positions of the selected keys. One kernel counts the ties
/// of those keys in each segment, from what the filter recorded where possible. A second reads only
/// the segment that holds the wanted tie.
#pragma once

#include "select/gpu/sample_select_state.hpp"
#include "select/gpu/team_search.hpp"

namespace kograd::impl::select::gpu {

/// One warp for each segment of each task.
template <class Key, bool HasMissing>
struct CountTies {
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = 64;

  SampleSelectJob<Key> job;
  StridedIndexer<1> positions;  ///< Maps the filter's steps to positions.
  bool in_order;                ///< Whether the filter's steps are positions.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    using Lanes = LaneGroup<typename Team::Warp>;
    const Lanes lanes(team.rank());
    const std::int64_t warp = (team.number() * team.size() + team.rank()) / Lanes::width;
    const std::int64_t task = warp / job.params.segments;
    if (task >= job.task_count()) {
      return;
    }
    const std::int64_t segment = warp - task * job.params.segments;
    const TaskState<Key>& state = job.state(task);
    const SegmentCounts record = job.segment_counts(task)[segment];
    const Pair<Key> keys = state.search.keys();
    const bool differ = keys.upper != keys.lower;

    const Pair<std::int64_t> recorded{recorded_ties(record, state.bracket, keys.lower),
                                      recorded_ties(record, state.bracket, keys.upper)};
    const bool has_stored = record.first_candidate >= 0;
    const auto is_known = [&](const std::int64_t ties) {
      return ties >= 0 || (ties == stored && has_stored);
    };
    Pair<std::uint32_t> ties{0, 0};
    const ValidSource<Key, HasMissing> elements{job, job.row_of(task), job.segment_begin(segment),
                                                job.segment_length(segment)};
    const bool from_records = is_known(recorded.lower) && is_known(recorded.upper);
    if (from_records) {
      if (recorded.lower == stored || recorded.upper == stored) {
        ties = count(lanes,
                     {job, 0, record.first_candidate, static_cast<int>(record.candidates),
                      job.candidates(task)},
                     keys, nullptr);
      }
      ties = {
          recorded.lower >= 0 ? static_cast<std::uint32_t>(recorded.lower) : ties.lower,
          recorded.upper >= 0 && differ ? static_cast<std::uint32_t>(recorded.upper) : ties.upper};
    }
    if (!from_records || (!in_order && ties.lower + ties.upper != 0)) {
      ties = count(lanes, elements, keys, in_order ? nullptr : job.ties(task));
    }
    if (in_order && lanes.leads()) {
      job.ties(task)[segment] = ties;
    }
  }

 private:
  static constexpr std::int64_t stored = -1;
  static constexpr std::int64_t unknown = -2;

  /// The number of ties of `key` in a segment, if the filter recorded it. Otherwise `stored` if the
  /// segment's candidates include them all, and else `unknown`.
  KOGRAD_FUNCTION std::int64_t recorded_ties(const SegmentCounts& record,
                                             const Bracket<Key>& bracket, const Key key) const {
    if (job.reader.codec.is_nan(key)) {
      return job.rule.skip_nan ? 0 : record.nans;
    }
    if (key == missing_key<Key>()) {
      return unknown;  // The filter counted missing elements as its ties.
    }
    if (bracket.counts_ties && (key == bracket.low || key == bracket.high)) {
      return key == bracket.low ? record.low_ties : record.high_ties;
    }
    return key <= bracket.low || key >= bracket.high ? std::int64_t{unknown} : std::int64_t{stored};
  }

  /// Counts the ties of the lower key, and of the upper if it differs. If `by_position` is not
  /// null, each is also added to the segment of its position.
  template <class Lanes>
  KOGRAD_FUNCTION Pair<std::uint32_t> count(const Lanes& lanes,
                                            const ValidSource<Key, HasMissing>& source,
                                            const Pair<Key> keys,
                                            Pair<std::uint32_t>* const by_position) const {
    const TieTest<Key> lower(job.reader.codec, keys.lower);
    const TieTest<Key> upper(job.reader.codec, keys.upper);
    Pair<std::uint32_t> ties{0, 0};
    const ThreadMap warp{1, 0, ceil_log2(Lanes::width), lanes.lane(), ceil_log2(Lanes::width)};
    warp.stream(source, [&](const Batch& batch, const auto& loaded) {
      const std::uint32_t of_lower = lower(loaded, batch.count) & ~batch.dropped;
      const std::uint32_t of_upper = upper(loaded, batch.count) & ~(of_lower | batch.dropped);
      ties = {ties.lower + popcount(of_lower), ties.upper + popcount(of_upper)};
      for (std::uint32_t rest = by_position != nullptr ? of_lower | of_upper : 0; rest != 0;
           rest &= rest - 1) {
        const int i = lowest_bit(rest);
        const std::int64_t position = positions(source.step_in_row(batch.step(i)))[0];
        auto& counts = by_position[position >> job.params.log2_segment];
        fetch_add(((of_lower >> i) & 1U) != 0 ? &counts.lower : &counts.upper, 1);
      }
    });
    return {lanes.sum(ties.lower), lanes.sum(ties.upper)};
  }
};

/// Two teams for each task: one finds p, the other q.
template <class Key, bool HasMissing>
struct FindPosition {
  static constexpr int max_threads = tuning::stream_team_size;
  static constexpr int registers = 128;

  SampleSelectJob<Key> job;  ///< Its reader follows the order of positions.
  StridedIndexer<1> positions;
  SearchScratch<Key> scratch;
  Placed<Bin> shared_bin;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t task = team.number() / 2;
    const bool finds_q = team.number() % 2 == 1;
    const Search<Key> found = job.state(task).search;
    const bool of_upper = finds_q && found.next != found.low;
    const Key key = of_upper ? found.next : found.low;
    const std::int64_t rank = of_upper ? 0 : found.rank + (finds_q && found.is_pair ? 1 : 0);

    std::int64_t position = -1;
    if (!job.has_no_position(job.values(task))) {
      const TeamSearch<Team, Key> searches(team, scratch, 0);
      const Pair<std::uint32_t>* const ties = job.ties(task);
      searches.for_each_slot([&](const auto& lanes, int /*slot*/) {
        const Bin bin = find_bin<std::uint64_t>(
            lanes, static_cast<int>(job.params.segments), rank, [&](const int segment) {
              return of_upper ? ties[segment].upper : ties[segment].lower;
            });
        if (lanes.leads()) {
          *shared_bin.in(team.scratch()) = bin;
        }
      });
      team.barrier();
      const Bin segment = *shared_bin.in(team.scratch());
      const ValidSource<Key, HasMissing> source{job, job.row_of(task),
                                                job.segment_begin(segment.number),
                                                job.segment_length(segment.number)};
      searches.start(
          Search<Key>::among(0, source.length - 1, rank - segment.before, segment.count, false));
      searches.finish(TieSource(source, positions, job.reader.codec, Pair<Key>{key, key},
                                source.begin, source.length));
      position = source.begin + searches.mine().search.low;
    }
    if (team.rank() == 0) {
      const RowOffsets offsets =
          job.result.of_query(job.rows(job.row_of(task)), job.query_of(task));
      job.result.index[offsets[row_index] + (finds_q ? job.result.pair_stride : 0)] = position;
    }
  }
};

}  // namespace kograd::impl::select::gpu
