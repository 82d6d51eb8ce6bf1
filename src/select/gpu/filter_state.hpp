/// \file
/// The workspace of the filter regime, and what its kernels share. A *task* is one target in one
/// row; a *turn* of the kernels takes up to `plan.targets` targets of all rows.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "select/gpu/job.hpp"
#include "select/gpu/plan.hpp"
#include "select/gpu/search.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

template <class Key>
struct FilterTask {
  Bracket<Key> bracket;
  Census<std::uint64_t> census;
  Search<Key> search;
  bool in_survivors;
  Tally<Key, std::uint64_t> tally;
  std::uint32_t arrivals;  ///< Teams that have finished this round.
};

/// What the filter saw in one segment of a row, so that positions need no second read.
struct SegmentNote {
  std::uint32_t nans;
  std::uint32_t low_ties;
  std::uint32_t high_ties;
  std::uint32_t survivors;
  std::int64_t first_survivor;  ///< Or -1, if they are not stored together.
};

template <class Key>
struct FilterWorkspace {
  Placed<FilterTask<Key>> tasks;
  Placed<std::uint64_t> bins;   ///< A histogram for each task, or its collected candidates.
  Placed<std::byte> survivors;  ///< As elements, which may be narrower than keys.
  Placed<SegmentNote> notes;
  Placed<Pair<std::uint32_t>> ties;  ///< Of the two selected keys, in each segment of positions.
  std::size_t bytes;

  FilterWorkspace(const SelectProblem& problem, const FilterPlan& plan) {
    const std::int64_t count = problem.row_count() * plan.targets;
    const std::int64_t segments = problem.index != nullptr ? count * plan.segments : 0;
    WorkspaceLayout layout;
    tasks = layout.add<FilterTask<Key>>(count);
    bins = layout.add<std::uint64_t>(count << plan.log2_bins);
    survivors = layout.add<std::byte>(count * plan.capacity * size_of(problem.type));
    notes = layout.add<SegmentNote>(segments);
    ties = layout.add<Pair<std::uint32_t>>(segments);
    bytes = layout.bytes();
  }
};

template <class Key>
struct FilterJob : SelectJob<Key> {
  FilterPlan plan;
  FilterWorkspace<Key> places;
  std::byte* workspace;
  int first_target;
  Divisor targets;  ///< In this turn.

  FilterJob(const SelectProblem& problem, const ElementIndexer& elements,
            const FilterPlan& filter_plan, std::byte* memory, const int first)
      : SelectJob<Key>(problem, elements),
        plan(filter_plan),
        places(problem, filter_plan),
        workspace(memory),
        first_target(first),
        targets(min(filter_plan.targets, problem.rule.targets - first)) {}

  KOGRAD_FUNCTION std::int64_t task_count() const { return this->rows.size * targets.value(); }
  KOGRAD_FUNCTION std::int64_t row_of(const std::int64_t task) const {
    return targets.quotient(task);
  }
  KOGRAD_FUNCTION int target_of(const std::int64_t task) const {
    return first_target + static_cast<int>(task - row_of(task) * targets.value());
  }

  KOGRAD_FUNCTION FilterTask<Key>& state(const std::int64_t task) const {
    return places.tasks.in(workspace)[task];
  }
  KOGRAD_FUNCTION std::uint64_t* bins(const std::int64_t task) const {
    return places.bins.in(workspace) + (task << plan.log2_bins);
  }
  KOGRAD_FUNCTION void* survivors(const std::int64_t task) const {
    return places.survivors.in(workspace) + task * plan.capacity * this->reader.codec.size;
  }
  KOGRAD_FUNCTION SegmentNote* notes(const std::int64_t task) const {
    return places.notes.in(workspace) + task * plan.segments;
  }
  KOGRAD_FUNCTION Pair<std::uint32_t>* ties(const std::int64_t task) const {
    return places.ties.in(workspace) + task * plan.segments;
  }
  KOGRAD_FUNCTION std::int64_t values(const std::int64_t task) const {
    return static_cast<std::int64_t>(state(task).census.values);
  }

  /// The search that the filter leaves, and whether the survivors serve it.
  KOGRAD_FUNCTION Search<Key> first_search(const std::int64_t task, bool& in_survivors) const {
    const FilterTask<Key>& seen = state(task);
    const Search<Key> search =
        after_census(seen.census, seen.bracket, this->reader.codec, this->rule, target_of(task),
                     this->reader.length(), in_survivors);
    in_survivors =
        in_survivors && static_cast<std::int64_t>(seen.census.survivors) <= plan.capacity;
    return search;
  }

  KOGRAD_FUNCTION void conclude(const std::int64_t task, const Search<Key>& search) const {
    state(task).search = search;
    if (search.is_done) {
      this->write(this->rows(row_of(task)), target_of(task), values(task), search.keys());
    }
  }

  KOGRAD_FUNCTION std::int64_t segment_begin(const std::int64_t segment) const {
    return segment << plan.log2_segment;
  }
  KOGRAD_FUNCTION int segment_length(const std::int64_t segment) const {
    return static_cast<int>(min(this->reader.length() - segment_begin(segment), segment_begin(1)));
  }
};

}  // namespace kograd::impl
