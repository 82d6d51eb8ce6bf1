/// \file
/// The input and output of the kernels that find a plain median in registers. It is lighter than a
/// SelectJob: there is one query, its ranks need only integer arithmetic, and only NaNs are
/// missing.
#pragma once

#include "select/gpu/register_row.hpp"
#include "select/result.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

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

  /// The offset of a row in x. Groups beyond the last row repeat that row, because their warp needs
  /// all its lanes. They write nothing.
  KOGRAD_FUNCTION std::int64_t start(const std::int64_t number) const {
    return rows(min(number, rows.size - 1))[row_x];
  }

  /// Writes the result of a row that has `values` values. `keys()` is called only if positions are
  /// wanted, and must return this lane's keys with `missing_key` for the NaNs.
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

}  // namespace kograd::impl::select::gpu
