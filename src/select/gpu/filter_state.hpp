/// \file
/// The workspace of the filter regime, and what its kernels share.
#pragma once

#include "core/workspace_layout.hpp"
#include "select/gpu/load.hpp"
#include "select/gpu/plan.hpp"
#include "select/gpu/search.hpp"
#include "select/result.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

template <class Key>
struct FilteredRow {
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
  Placed<FilteredRow<Key>> rows;
  Placed<std::uint64_t> bins;   ///< A histogram for each row, or its collected candidates.
  Placed<std::byte> survivors;  ///< As elements, which may be narrower than keys.
  Placed<SegmentNote> notes;
  Placed<Pair<std::uint32_t>> ties;  ///< Of the two selected keys, in each segment of positions.
  std::size_t bytes;

  FilterWorkspace(const SelectProblem& problem, const FilterPlan& plan) {
    const std::int64_t count = problem.row_count();
    const std::int64_t segments = problem.index != nullptr ? count * plan.segments : 0;
    WorkspaceLayout layout;
    rows = layout.add<FilteredRow<Key>>(count);
    bins = layout.add<std::uint64_t>(count << plan.log2_bins);
    survivors = layout.add<std::byte>(count * plan.capacity * size_of(problem.type));
    notes = layout.add<SegmentNote>(segments);
    ties = layout.add<Pair<std::uint32_t>>(segments);
    bytes = layout.bytes();
  }
};

template <class Key>
struct FilterJob {
  RowWalk rows;
  RowReader<Key> reader;
  ResultWriter<Key> result;
  MiddleRule rule;
  FilterPlan plan;
  FilterWorkspace<Key> places;
  std::byte* workspace;

  FilterJob(const SelectProblem& problem, const FilterPlan& filter_plan, std::byte* memory)
      : rows(problem.rows),
        reader{problem.x, KeyCodec<Key>(problem.type), walk_of(problem.by_address, element_x)},
        result(problem),
        rule(problem.rule),
        plan(filter_plan),
        places(problem, filter_plan),
        workspace(memory) {}

  KOGRAD_FUNCTION FilteredRow<Key>& state(const std::int64_t row) const {
    return places.rows.in(workspace)[row];
  }
  KOGRAD_FUNCTION std::uint64_t* bins(const std::int64_t row) const {
    return places.bins.in(workspace) + (row << plan.log2_bins);
  }
  KOGRAD_FUNCTION void* survivors(const std::int64_t row) const {
    return places.survivors.in(workspace) + row * plan.capacity * reader.codec.size;
  }
  KOGRAD_FUNCTION SegmentNote* notes(const std::int64_t row) const {
    return places.notes.in(workspace) + row * plan.segments;
  }
  KOGRAD_FUNCTION Pair<std::uint32_t>* ties(const std::int64_t row) const {
    return places.ties.in(workspace) + row * plan.segments;
  }

  /// The search that the filter leaves, and whether the survivors serve it.
  KOGRAD_FUNCTION Search<Key> first_search(const FilteredRow<Key>& row, bool& in_survivors) const {
    const Search<Key> search =
        after_census(row.census, row.bracket, reader.codec, rule, reader.length(), in_survivors);
    in_survivors = in_survivors && static_cast<std::int64_t>(row.census.survivors) <= plan.capacity;
    return search;
  }

  KOGRAD_FUNCTION void conclude(const std::int64_t row, const Search<Key>& search) const {
    state(row).search = search;
    if (search.is_done) {
      result.write_value(rows(row), search.keys());
    }
  }

  KOGRAD_FUNCTION std::int64_t segment_begin(const std::int64_t segment) const {
    return segment << plan.log2_segment;
  }
  KOGRAD_FUNCTION int segment_length(const std::int64_t segment) const {
    return static_cast<int>(min(reader.length() - segment_begin(segment), segment_begin(1)));
  }
};

}  // namespace kograd::impl
