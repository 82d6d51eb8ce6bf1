/// \file
/// A selection as the kernels receive it: what to read, what to look for and where to write.
#pragma once

#include "select/gpu/load.hpp"
#include "select/gpu/missing.hpp"
#include "select/result.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::select::gpu {

template <class Key>
struct SelectJob {
  RowIndexer rows;
  RowReader<Key> reader;
  MissingReader<Key> missing;
  ResultWriter<Key> result;
  RankRule rule;

  /// `elements` is the order in which rows are read.
  SelectJob(const SelectProblem& problem, const ElementIndexer& elements)
      : rows(problem.rows),
        reader{problem.x, KeyCodec<Key>(problem.type), indexer_of(elements, element_x)},
        missing(problem.missing, elements),
        result(problem),
        rule(problem.rule) {}

  /// Threads beyond the last row repeat that row, because their warp needs all its lanes. They
  /// write nothing.
  KOGRAD_FUNCTION RowOffsets row_or_last(const std::int64_t number) const {
    return rows(min(number, rows.size - 1));
  }

  KOGRAD_FUNCTION bool is_undefined(const std::int64_t values) const {
    return rule.is_undefined(values, reader.length());
  }

  /// Whether a row with `values` valid values has the positions -1.
  KOGRAD_FUNCTION bool has_no_position(const std::int64_t values) const {
    return rule.skip_nan && values == 0;
  }

  /// Turns the `words` that `reader.gather` loaded from `step(i)` into keys, with `missing_key` for
  /// NaNs and missing elements. Returns a mask of the valid ones.
  template <int Size, class Step>
  KOGRAD_FUNCTION LaneMask<Size> to_sample(const std::int64_t mask_row, const Step& step,
                                           Key (&words)[Size]) const {
    reader.encode(words);
    LaneMask<Size> valid = 0;
    KOGRAD_UNROLL
    for (int i = 0; i < Size; ++i) {
      const bool is_missing = reader.codec.is_nan(words[i]) ||
                              (missing.any() && missing.drop(mask_row, step(i), words[i]));
      words[i] = is_missing ? missing_key<Key>() : words[i];
      valid |= LaneMask<Size>{!is_missing} << i;
    }
    return valid;
  }

  /// Writes the result of a query in a row with `values` valid values. The first query also writes
  /// that count.
  KOGRAD_FUNCTION void write(const RowOffsets& row, const int query, const std::int64_t values,
                             const Pair<Key> keys) const {
    write_value(row, query, is_undefined(values), keys, rule.weighted_ranks(query, values).weight);
    if (query == 0) {
      result.write_count(row, values);
    }
  }

  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const int query, const bool undefined,
                                   const Pair<Key> keys, const double weight) const {
    const RowOffsets place = result.of_query(row, query);
    if (undefined) {
      result.write_undefined(place);
    } else {
      result.with_known_type([&](const auto& known) { known.write_value(place, keys, weight); });
    }
  }
};

/// Calls `visit(Key(), has_missing)`. The second argument is a compile-time constant that tells
/// whether the problem has a fill value or a mask.
template <class Visit>
void with_key_and_missing(const SelectProblem& problem, const Visit& visit) {
  with_key_type(problem.type, [&](auto key) {
    problem.missing.any() ? visit(key, std::true_type()) : visit(key, std::false_type());
  });
}

}  // namespace kograd::impl::select::gpu
