#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select {

/// Turns the keys and positions that a regime selected into a row's `out`, `index` and count.
template <class Key>
struct ResultWriter {
  KeyCodec<Key> codec;
  void* out;
  std::int64_t* index;
  std::int64_t pair_stride;
  bool integers_to_double;
  std::int64_t* valid;
  std::int64_t out_query_stride;
  std::int64_t index_query_stride;
  /// The result of an undefined row: NaN, or for integers the fill value or 0.
  std::int64_t undefined_word;

  explicit ResultWriter(const SelectProblem& problem)
      : codec(problem.type),
        out(problem.out),
        index(problem.index),
        pair_stride(problem.pair_stride),
        integers_to_double(problem.out_type != problem.type),
        valid(problem.valid),
        out_query_stride(problem.out_query_stride),
        index_query_stride(problem.index_query_stride),
        undefined_word(is_floating(problem.type) ? codec.quiet_nan : problem.missing.fill_key) {
    if (integers_to_double) {
      undefined_word = KeyCodec<std::int64_t>(DType::f64).quiet_nan;
    }
  }

  KOGRAD_FUNCTION bool wants_positions() const { return index != nullptr; }

  /// Moves the offsets of `row` to the results of `query`.
  KOGRAD_FUNCTION RowOffsets of_query(RowOffsets row, const int query) const {
    row[row_out] += query * out_query_stride;
    row[row_index] += query * index_query_stride;
    return row;
  }

  /// Calls `write(writer)`. For `float` and `double` the writer is a copy whose type is a constant.
  /// The compiler then drops the tests for other types, which would slow down short rows on a GPU.
  template <class Write>
  KOGRAD_FUNCTION void with_known_type(const Write& write) const {
    constexpr DType usual = sizeof(Key) == 4 ? DType::f32 : DType::f64;
    if (codec.type != usual) {
      write(*this);
      return;
    }
    ResultWriter known = *this;
    known.codec.type = usual;
    known.codec.size = sizeof(Key);
    known.integers_to_double = false;
    write(known);
  }

  /// Writes the mean of the keys. For a floating type it is NaN if both are `missing_key`.
  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const Pair<Key> keys) const {
    if (integers_to_double) {
      static_cast<double*>(out)[row[row_out]] = mean_of_integers(keys.lower, keys.upper);
      return;
    }
    write_key(row, codec.middle(keys.lower, keys.upper));
  }

  /// Writes the value that lies `weight` of the way from the lower key to the upper.
  /// \pre If `out` holds integers, the weight is 0 or 0.5.
  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const Pair<Key> keys,
                                   const double weight) const {
    if (weight == 0.5 || keys.lower == keys.upper) {
      write_value(row, keys);
    } else if (integers_to_double) {
      static_cast<double*>(out)[row[row_out]] = lerp_integers(keys.lower, keys.upper, weight);
    } else {
      write_key(row, codec.between(keys.lower, keys.upper, weight));
    }
  }

  KOGRAD_FUNCTION void write_undefined(const RowOffsets& row) const {
    if (integers_to_double) {
      store_word(out, row[row_out], 8, undefined_word);
    } else {
      store_word(out, row[row_out], codec.size, static_cast<Key>(undefined_word));
    }
  }

  /// \pre wants_positions()
  KOGRAD_FUNCTION void write_positions(const RowOffsets& row,
                                       const Pair<std::int64_t> positions) const {
    index[row[row_index]] = positions.lower;
    index[row[row_index] + pair_stride] = positions.upper;
  }

  /// Does nothing unless the count is wanted.
  KOGRAD_FUNCTION void write_count(const RowOffsets& row, const std::int64_t values) const {
    if (valid != nullptr) {
      valid[row[row_valid]] = values;
    }
  }

 private:
  KOGRAD_FUNCTION void write_key(const RowOffsets& row, const Key key) const {
    store_word(out, row[row_out], codec.size,
               codec.is_nan(key) ? codec.quiet_nan : codec.decode(key));
  }
};

}  // namespace kograd::impl::select
