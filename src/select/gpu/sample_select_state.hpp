/// \file
/// The workspace of sample select, and what its kernels share. A *task* is one query in one row.
/// One sequence of launches takes up to `params.queries` queries of all rows.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/params.hpp"
#include "select/gpu/radix_search.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::select::gpu {

template <class Key>
struct TaskState {
  Bracket<Key> bracket;
  BracketCounts<std::uint64_t> counts;
  Search<Key> search;
  bool in_candidates;
  PassSummary<Key, std::uint64_t> summary;
  std::uint32_t arrivals;  ///< The number of teams that have finished the current pass.
};

/// What the filter counted in one segment of a row. It saves a second read for positions.
struct SegmentCounts {
  std::uint32_t nans;
  std::uint32_t low_ties;
  std::uint32_t high_ties;
  std::uint32_t candidates;
  std::int64_t first_candidate;  ///< -1 if the segment's candidates are not contiguous.
};

template <class Key>
struct SampleSelectWorkspace {
  Placed<TaskState<Key>> tasks;
  Placed<std::uint64_t> bins;    ///< A histogram for each task, or its collected candidates.
  Placed<std::byte> candidates;  ///< Stored as elements, which may be narrower than keys.
  Placed<SegmentCounts> segment_counts;
  /// The ties of the two selected keys, in each segment of positions.
  Placed<Pair<std::uint32_t>> ties;
  std::size_t bytes;

  SampleSelectWorkspace(const SelectProblem& problem, const SampleSelectParams& params) {
    const std::int64_t count = problem.row_count() * params.queries;
    const std::int64_t segments = problem.index != nullptr ? count * params.segments : 0;
    WorkspaceLayout layout;
    tasks = layout.add<TaskState<Key>>(count);
    bins = layout.add<std::uint64_t>(count << params.log2_bins);
    candidates = layout.add<std::byte>(count * params.capacity * size_of(problem.type));
    segment_counts = layout.add<SegmentCounts>(segments);
    ties = layout.add<Pair<std::uint32_t>>(segments);
    bytes = layout.bytes();
  }
};

template <class Key>
struct SampleSelectJob : SelectJob<Key> {
  SampleSelectParams params;
  SampleSelectWorkspace<Key> places;
  std::byte* workspace;
  int first_query;
  Divisor queries;  ///< How many this sequence of launches takes.

  SampleSelectJob(const SelectProblem& problem, const ElementIndexer& elements,
                  const SampleSelectParams& given, std::byte* memory, const int first)
      : SelectJob<Key>(problem, elements),
        params(given),
        places(problem, given),
        workspace(memory),
        first_query(first),
        queries(min(given.queries, problem.rule.queries - first)) {}

  KOGRAD_FUNCTION std::int64_t task_count() const { return this->rows.size * queries.value(); }
  KOGRAD_FUNCTION std::int64_t row_of(const std::int64_t task) const {
    return queries.quotient(task);
  }
  KOGRAD_FUNCTION int query_of(const std::int64_t task) const {
    return first_query + static_cast<int>(task - row_of(task) * queries.value());
  }

  KOGRAD_FUNCTION TaskState<Key>& state(const std::int64_t task) const {
    return places.tasks.in(workspace)[task];
  }
  KOGRAD_FUNCTION std::uint64_t* bins(const std::int64_t task) const {
    return places.bins.in(workspace) + (task << params.log2_bins);
  }
  KOGRAD_FUNCTION void* candidates(const std::int64_t task) const {
    return places.candidates.in(workspace) + task * params.capacity * this->reader.codec.size;
  }
  KOGRAD_FUNCTION SegmentCounts* segment_counts(const std::int64_t task) const {
    return places.segment_counts.in(workspace) + task * params.segments;
  }
  KOGRAD_FUNCTION Pair<std::uint32_t>* ties(const std::int64_t task) const {
    return places.ties.in(workspace) + task * params.segments;
  }
  KOGRAD_FUNCTION std::int64_t values(const std::int64_t task) const {
    return static_cast<std::int64_t>(state(task).counts.values);
  }

  /// The search that remains after the filter. Sets `in_candidates` if the stored candidates
  /// suffice for it.
  KOGRAD_FUNCTION Search<Key> first_search(const std::int64_t task, bool& in_candidates) const {
    const TaskState<Key>& seen = state(task);
    const Search<Key> search =
        search_after_filter(seen.counts, seen.bracket, this->reader.codec, this->rule,
                            query_of(task), this->reader.length(), in_candidates);
    in_candidates =
        in_candidates && static_cast<std::int64_t>(seen.counts.candidates) <= params.capacity;
    return search;
  }

  KOGRAD_FUNCTION void save_search(const std::int64_t task, const Search<Key>& search) const {
    state(task).search = search;
    if (search.is_done) {
      this->write(this->rows(row_of(task)), query_of(task), values(task), search.keys());
    }
  }

  KOGRAD_FUNCTION std::int64_t segment_begin(const std::int64_t segment) const {
    return segment << params.log2_segment;
  }
  KOGRAD_FUNCTION int segment_length(const std::int64_t segment) const {
    return static_cast<int>(min(this->reader.length() - segment_begin(segment), segment_begin(1)));
  }
};

}  // namespace kograd::impl::select::gpu
