/// \file
/// What every regime of a selection works with: threads, readers of x, and the writing of results.
#pragma once

#include "primitives/thread_group.hpp"
#include "select/host/grid.hpp"
#include "select/host/tuning.hpp"
#include "select/problem.hpp"
#include "select/result.hpp"

#include <cstdint>
#include <optional>

namespace kograd::impl::select::host {

struct Row {
  std::int64_t number;
  RowOffsets offsets;
};

/// What was selected for one query of a row.
template <class Key>
struct QueryResult {
  Pair<Key> keys;
  Pair<std::int64_t> positions;  ///< If they are wanted.
};

/// The regimes count as values all keys up to `codec.greatest` of their reader. int32 and int64
/// have no spare key for missing elements. So if they have any, their two greatest values share one
/// key. If that key is selected, `write` reads the row again to tell the two apart.
template <class Key>
class SelectJob {
 public:
  SelectJob(Host& host, const SelectProblem& problem, const Tuning& tuning);

  Range rows() const { return {0, problem.row_count()}; }
  Range steps() const { return {0, problem.row_length()}; }

  TileMover<Key> reader(const ElementIndexer& elements) const;

  std::int64_t workspace_limit() const {
    return tuning.workspace_limit(problem.row_count() * problem.row_length() * result.codec.size);
  }

  /// Whether an undefined row needs the position of its first NaN.
  bool wants_first_nan() const { return result.wants_positions() && !problem.rule.skip_nan; }

  /// `find(key, skip)` gives the position of the tie of `key` that follows `skip` others.
  template <class Find>
  QueryResult<Key> answer(const Selected<Key>& selected, const Pair<std::int64_t> ranks,
                          const Find& find) const {
    if (!result.wants_positions()) {
      return {selected.keys, {}};
    }
    const Pair<std::int64_t> ties = tie_numbers(selected, ranks);
    const std::int64_t lower = find(selected.keys.lower, ties.lower);
    return {selected.keys,
            {lower, ranks.upper == ranks.lower ? lower : find(selected.keys.upper, ties.upper)}};
  }

  void write(const Row& row, const std::int64_t values, const int query,
             const WeightedRanks& wanted, QueryResult<Key> answer) const {
    if (answer.keys.upper == shared_key && exact_reader_) {
      answer = resolve_shared_key(row.number, values, wanted.ranks, answer);
    }
    const RowOffsets offsets = result.of_query(row.offsets, query);
    result.write_value(offsets, answer.keys, wanted.weight);
    if (result.wants_positions()) {
      result.write_positions(offsets, answer.positions);
    }
  }

  /// Writes the results of all queries for an undefined row.
  void write_undefined(const Row& row, std::int64_t position) const;

  Host& host;
  const SelectProblem& problem;
  const Tuning& tuning;
  const ThreadGroup threads;
  const ResultWriter<Key> result;
  int ascending[RankRule::max_queries] = {};  ///< The queries in the order of their ranks.

 private:
  static constexpr Key shared_key = missing_key<Key>() - 1;

  QueryResult<Key> resolve_shared_key(std::int64_t row, std::int64_t values,
                                      Pair<std::int64_t> ranks, QueryResult<Key> answer) const;

  /// Present only if two values share a key. This reader keeps them apart, and gives missing
  /// elements the least key.
  std::optional<TileMover<Key>> exact_reader_;
};

/// The regimes, each in the file of its name. The first two return false, and do nothing, if the
/// rows are better left to the next.
template <class Key>
bool try_network_select(const SelectJob<Key>& job);

template <class Key>
bool try_pivot_select(const SelectJob<Key>& job);

template <class Key>
void sample_select(const SelectJob<Key>& job);

/// Loads `steps` of a row part by part, and calls `visit(keys, part)` until that returns false.
template <class Key, class Visit>
void scan_row(const TileMover<Key>& reader, const void* x, const std::int64_t row,
              const Range steps, const Visit& visit) {
  alignas(cache_line_bytes) Key keys[filter_steps + max_lanes<Key>];
  for (std::int64_t number = 0; number < steps.parts(filter_steps); ++number) {
    const Range part = steps.part(number, filter_steps);
    reader.load(x, {{row, 1}, part}, false, keys, filter_steps);
    if (!visit(keys, part)) {
      return;
    }
  }
}

/// The step of the tie of `key` that follows `skip` others in `steps`. \pre There is one.
template <class Key>
std::int64_t find_tie_in_row(const TileMover<Key>& reader, const void* x, const std::int64_t row,
                             const Range steps, const Key key, std::int64_t skip) {
  std::int64_t step = 0;
  scan_row(reader, x, row, steps, [&](const Key* keys, const Range part) {
    step = part.first + reader.kernels.find_tie(keys, part.count, key, skip);
    return step == part.end();
  });
  return step;
}

}  // namespace kograd::impl::select::host
