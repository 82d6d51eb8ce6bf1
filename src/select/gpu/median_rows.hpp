/// \file
/// What the kernels share that find a plain median in registers. They are leaner than those that
/// take a SelectJob: one target, integer ranks, nothing missing but NaNs.
#pragma once

#include "select/gpu/register_row.hpp"
#include "select/result.hpp"

#include <cstdint>

namespace kograd::impl {

template <class Key>
struct MedianRows {
  RowIndexer rows;
  RowReader<Key> reader;
  ResultWriter<Key> result;
  MiddleRule rule;

  /// \pre problem.is_plain_median()
  explicit MedianRows(const SelectProblem& problem)
      : rows(problem.rows),
        reader{problem.x, KeyCodec<Key>(problem.type), indexer_of(problem.elements(), element_x)},
        result(problem),
        rule(problem.rule) {}

  KOGRAD_FUNCTION int length() const { return static_cast<int>(reader.length()); }

  /// Where a row starts in x. Groups past the last row repeat it, as their warp needs them, and
  /// write nothing.
  KOGRAD_FUNCTION std::int64_t start(const std::int64_t number) const {
    return rows(min(number, rows.size - 1))[row_x];
  }

  /// Writes a row that has `values` values. `keys()` returns the lane's keys with NaNs last, and is
  /// called only for positions.
  template <class Group, class Keys>
  KOGRAD_FUNCTION void write(const Group& group, const std::int64_t number, const int values,
                             Pair<Key> selected, const Keys& keys) const {
    const bool undefined = rule.is_undefined(values, length());
    if (undefined) {
      selected = {missing_key<Key>(), missing_key<Key>()};
    }
    Pair<int> positions{};
    if (result.wants_positions()) {
      positions = find_positions(group, keys(), 0, length(), rule.skip_nan, undefined, selected,
                                 rule.ranks(0, values));
    }
    if (group.leads() && number < rows.size) {
      const RowOffsets row = rows(number);
      result.with_known_type([&](const auto& known) { known.write_value(row, selected); });
      if (result.wants_positions()) {
        result.write_positions(row, {positions.lower, positions.upper});
      }
    }
  }
};

}  // namespace kograd::impl
