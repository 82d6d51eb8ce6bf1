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

namespace kograd::impl::cpu {

struct Row {
  std::int64_t number;
  RowOffsets offsets;
};

/// What was selected for one target of a row.
template <class Key>
struct Answer {
  Pair<Key> keys;
  Pair<std::int64_t> positions;  ///< If they are wanted.
};

/// Regimes count as values the keys up to `codec.greatest` of their reader. As int32 and int64 have
/// no key to spare for missing elements, their two greatest values then share a key, and `write`
/// reads a row again to tell them apart if that key is selected.
template <class Key>
class Selection {
 public:
  Selection(Host& host, const SelectProblem& problem, const Tuning& tuning);

  Range rows() const { return {0, problem.row_count()}; }
  Range steps() const { return {0, problem.row_length()}; }

  TileMover<Key> reader(const ElementIndexer& elements) const;

  std::int64_t workspace_limit() const {
    return tuning.workspace_limit(problem.row_count() * problem.row_length() * result.codec.size);
  }

  /// Whether the positions of an undefined row are wanted, and are that of its first NaN.
  bool wants_first_nan() const { return result.wants_positions() && !problem.rule.skip_nan; }

  /// `find(key, skip)` gives the position of the tie of `key` that follows `skip` others.
  template <class Find>
  Answer<Key> answer(const Selected<Key>& selected, const Pair<std::int64_t> ranks,
                     const Find& find) const {
    if (!result.wants_positions()) {
      return {selected.keys, {}};
    }
    const Pair<std::int64_t> ties = tie_numbers(selected, ranks);
    const std::int64_t lower = find(selected.keys.lower, ties.lower);
    return {selected.keys,
            {lower, ranks.upper == ranks.lower ? lower : find(selected.keys.upper, ties.upper)}};
  }

  /// Whether `write` must read the row again for these keys.
  bool is_ambiguous(const Pair<Key> keys) const {
    return keys.upper == shared_key && exact_reader_;
  }

  void write(const Row& row, const std::int64_t values, const int target, const Place& place,
             Answer<Key> answer) const {
    if (is_ambiguous(answer.keys)) {
      answer = tell_apart(row.number, values, place.ranks, answer);
    }
    const RowOffsets offsets = result.of_target(row.offsets, target);
    result.write_value(offsets, answer.keys, place.weight);
    if (result.wants_positions()) {
      result.write_positions(offsets, answer.positions);
    }
  }

  /// Writes all targets.
  void write_undefined(const Row& row, std::int64_t position) const;

  Host& host;
  const SelectProblem& problem;
  const Tuning& tuning;
  const ThreadGroup threads;
  const ResultWriter<Key> result;
  int ascending[RankRule::max_targets] = {};  ///< The targets in the order of their ranks.

 private:
  static constexpr Key shared_key = missing_key<Key>() - 1;

  TileMover<Key> reader(const ElementIndexer& elements, Key marker, Key ceiling) const;

  Answer<Key> tell_apart(std::int64_t row, std::int64_t values, Pair<std::int64_t> ranks,
                         Answer<Key> answer) const;

  /// Only where two values share a key. It keeps them apart, and puts missing elements first.
  std::optional<TileMover<Key>> exact_reader_;
};

/// Calls `visit(keys, steps of those)` for parts of some steps of a row, until it returns false.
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

}  // namespace kograd::impl::cpu
