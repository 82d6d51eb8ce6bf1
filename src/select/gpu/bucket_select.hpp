/// \file
/// Bucket select, for any queries on rows that fit the registers of a team. It reads x once, and
/// needs no workspace.
///
/// The team builds one histogram of the row, which gives each query a small range of keys, its
/// *bucket*. The team collects the elements of every bucket, and one warp sorts each. All queries
/// go through these steps side by side. A query whose bucket is too full falls back on a
/// PivotSearch. Those run one after the other, and their steps mostly wait for each other.
#pragma once

#include "primitives/team_group.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/pivot_search.hpp"
#include "select/gpu/regimes.hpp"
#include "select/gpu/row_histogram.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl::select::gpu {

template <class Key>
struct BucketSelect {
  static constexpr int size = tuning::bucket_keys_per_thread(sizeof(Key));
  static constexpr int max_threads = tuning::max_bucket_team_size(sizeof(Key));
  static constexpr int registers = sizeof(Key) == 4 ? 96 : 128;
  static constexpr int room = tuning::bucket_capacity;
  using Histogram = RowHistogram<Key, max_threads>;
  using ThreadBins = typename Histogram::ThreadBins;

  struct Bucket {
    KeyRange<Key> range;
    Pair<Key> selected;
    std::uint32_t collected;
    std::uint16_t steps[room];

    /// Padding has the same key as the greatest value of an integer type, and must not be
    /// collected.
    KOGRAD_FUNCTION bool fits() const {
      return range.end - range.before <= room && range.keys.upper != missing_key<Key>();
    }
  };

  /// The start of the team's shared memory. The histogram follows it.
  struct alignas(ThreadBins) Scratch {
    std::byte reductions[team_group_scratch_bytes];
    Key pivot_search[PivotSearchSizes<32, size>::scratch_keys];
    KeyBins<Key> bins;
    bool has_histogram;
    Bucket buckets[RankRule::max_queries];
  };

  SelectJob<Key> job;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    constexpr int width = Team::Warp::width;
    auto& scratch = *reinterpret_cast<Scratch*>(team.scratch());
    auto* const bins = reinterpret_cast<ThreadBins*>(team.scratch() + sizeof(Scratch));
    const TeamGroup<Team> group(team, scratch.reductions);
    const RowReader<Key>& reader = job.reader;
    const auto length = static_cast<int>(reader.length());
    const std::int64_t row = job.rows(team.number())[row_x];

    Key sample[PivotSearchSizes<width, size>::samples / width] = {};
    const auto step = sample_steps<size>(group.lanes(), length);
    if (group.warp() == 0) {
      reader.gather(row, step, sample);
    }
    const Batch batch = lane_batch<size>(group, length);
    Key keys[size];
    reader.template load<width>(row, batch, keys);
    const std::int64_t mask_row = job.missing.any() ? job.rows(team.number())[row_mask] : 0;
    const LaneMask<size> dropped = job.missing.any() ? job.missing.drop(mask_row, batch, keys) : 0;
    if (group.warp() == 0) {
      job.to_sample(mask_row, step, sample);
      const KeyBins<Key> placed =
          Histogram::place_bins(group.lanes(), reader.codec, sample, team.size());
      // If the sample has ties, a single query skips the histogram. A pivot or two then find the
      // answer, whereas round numbers crowd into one bank of the histogram (rows of 15000 with 35
      // distinct values: 0.58 ms against 0.85).
      const bool has_histogram =
          job.rule.queries > 1 || count_equal_pairs(group.lanes(), sample) == 0;
      if (group.leads()) {
        scratch.bins = placed;
        scratch.has_histogram = has_histogram;
      }
    }
    bins[team.rank()] = {};
    // The barrier inside this sum also publishes the placed and the cleared bins.
    const int values = group.sum(
        put_any_nans_last(group.lanes(), reader.codec, batch.count - popcount(dropped), keys));
    const bool undefined = job.is_undefined(values);
    const bool has_histogram = scratch.has_histogram && !undefined;
    if (has_histogram) {
      const Histogram histogram(reader.codec, scratch.bins, team.size(), bins);
      histogram.count(group, team.rank(), keys);
      find_ranges(team, group, histogram, values, scratch);
      collect(group, keys, scratch);
      sort_collected(team, group, row, values, scratch);
    }

    KOGRAD_NO_UNROLL
    for (int query = 0; query < job.rule.queries; ++query) {
      const Bucket& bucket = scratch.buckets[query];
      const bool is_found = has_histogram && bucket.fits();
      if (is_found && !job.result.wants_positions()) {
        continue;
      }
      const Pair<int> ranks = job.rule.ranks(query, values);
      Pair<Key> selected = is_found ? bucket.selected : Pair<Key>{};
      if (!is_found && !undefined) {
        PivotSearch<TeamGroup<Team>, Key, size> search(group, reader, row, keys, values,
                                                       scratch.pivot_search);
        if (has_histogram) {
          search.restrict_to(bucket.range);
        }
        selected = search.select(sample, ranks, true);
      }
      if (!is_found && group.leads()) {
        job.write(job.rows(team.number()), query, values, selected);
      }
      if (job.result.wants_positions()) {
        const Pair<int> positions = find_positions(group, keys, dropped, length, job.rule.skip_nan,
                                                   undefined, selected, ranks);
        if (group.leads()) {
          job.result.write_positions(job.result.of_query(job.rows(team.number()), query),
                                     {positions.lower, positions.upper});
        }
      }
    }
  }

 private:
  /// Here and in `sort_collected`, the queries are spread over the warps.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_ranges(const Team& team, const TeamGroup<Team>& group,
                                               const Histogram& histogram, const int values,
                                               Scratch& scratch) const {
    KOGRAD_NO_UNROLL
    for (int query = group.warp(); query < job.rule.queries;
         query += team.size() / Team::Warp::width) {
      const KeyRange<Key> range =
          histogram.around(group.lanes(), job.rule.ranks(query, values), values);
      if (group.lanes().leads()) {
        scratch.buckets[query].range = range;
        scratch.buckets[query].collected = 0;
      }
    }
    team.barrier();
  }

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void collect(const Group& group, const Key (&keys)[size],
                                           Scratch& scratch) const {
    KOGRAD_NO_UNROLL
    for (int query = 0; query < job.rule.queries; ++query) {
      Bucket& bucket = scratch.buckets[query];
      const LaneMask<size> inside = bucket.fits() ? mark_range(keys, bucket.range.keys) : 0;
      if (inside != 0) {
        list_steps<size>(group, inside,
                         bucket.steps + fetch_add(&bucket.collected, popcount(inside)));
      }
    }
    group.sync();
  }

  /// Sorts each bucket that fits, and writes the result of its query.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort_collected(const Team& team, const TeamGroup<Team>& group,
                                                  const std::int64_t row, const int values,
                                                  Scratch& scratch) const {
    constexpr int width = Team::Warp::width;
    const auto& lanes = group.lanes();
    KOGRAD_NO_UNROLL
    for (int query = group.warp(); query < job.rule.queries; query += team.size() / width) {
      Bucket& bucket = scratch.buckets[query];
      if (!bucket.fits()) {
        continue;
      }
      Key candidates[room / width];
      sort_steps(lanes, job.reader, row, bucket.steps, static_cast<int>(bucket.collected),
                 candidates);
      const Pair<int> ranks = job.rule.ranks(query, values);
      const Pair<Key> selected{key_of_rank(lanes, candidates, ranks.lower - bucket.range.before),
                               key_of_rank(lanes, candidates, ranks.upper - bucket.range.before)};
      if (lanes.leads()) {
        bucket.selected = selected;
        job.write(job.rows(team.number()), query, values, selected);
      }
    }
    if (job.result.wants_positions()) {
      team.barrier();
    }
  }
};

template <class Space>
void bucket_select(const Space& space, const SelectProblem& problem) {
  with_key_type(problem.type, [&](auto key) {
    using Kernel = BucketSelect<decltype(key)>;
    static_assert(Kernel::max_threads * Kernel::size <= 1 << 16, "steps are kept in 16 bits");
    constexpr int width = Teams<Space>::Warp::width;
    const auto warps = static_cast<int>(ceil_div(problem.row_length(), width * Kernel::size));
    const std::size_t scratch_bytes =
        sizeof(typename Kernel::Scratch) + sizeof(typename Kernel::ThreadBins) * warps * width;
    Teams<Space>::launch(space, "kograd::select::bucket",
                         {problem.row_count(), warps * width, scratch_bytes},
                         Kernel{{problem, problem.elements()}});
  });
}

}  // namespace kograd::impl::select::gpu
