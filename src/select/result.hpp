#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl {

/// Turns the keys and positions that a regime selected into a row's `out`, `index` and count.
template <class Key>
struct ResultWriter {
  KeyCodec<Key> codec;
  void* out;
  std::int64_t* index;
  std::int64_t pair_stride;
  bool integers_to_double;
  std::int64_t* valid;
  std::int64_t out_target_stride;
  std::int64_t index_target_stride;
  std::int64_t undefined_word;  ///< NaN; for integers, the fill value or 0.

  explicit ResultWriter(const SelectProblem& problem)
      : codec(problem.type),
        out(problem.out),
        index(problem.index),
        pair_stride(problem.pair_stride),
        integers_to_double(problem.out_type != problem.type),
        valid(problem.valid),
        out_target_stride(problem.out_target_stride),
        index_target_stride(problem.index_target_stride),
        undefined_word(is_floating(problem.type) ? codec.quiet_nan : problem.missing.fill_key) {
    if (integers_to_double) {
      undefined_word = KeyCodec<std::int64_t>(DType::f64).quiet_nan;
    }
  }

  KOGRAD_FUNCTION bool wants_positions() const { return index != nullptr; }

  /// `row` as the writes of `target` need it.
  KOGRAD_FUNCTION RowOffsets of_target(RowOffsets row, const int target) const {
    row[row_out] += target * out_target_stride;
    row[row_index] += target * index_target_stride;
    return row;
  }

  /// Calls `write(writer)`. For `float` and `double` that is a copy whose type is a constant, which
  /// lets the compiler drop the tests for other types; a GPU's short rows would feel them.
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

  /// Writes the mean of the keys. For a floating type, two of `missing_key` give NaN.
  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const Pair<Key> keys) const {
    if (integers_to_double) {
      static_cast<double*>(out)[row[row_out]] = mean_of_integers(keys.lower, keys.upper);
      return;
    }
    write_key(row, codec.middle(keys.lower, keys.upper));
  }

  /// Writes the value at `weight` of a Place. \pre An integer `out` has the weight 0 or 0.5.
  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const Pair<Key> keys,
                                   const double weight) const {
    if (weight == 0.5 || keys.lower == keys.upper) {
      write_value(row, keys);
    } else if (integers_to_double) {
      static_cast<double*>(out)[row[row_out]] = blend_integers(keys.lower, keys.upper, weight);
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

}  // namespace kograd::impl
