#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl {

/// Turns the keys and positions that a regime selected into a row's `out` and `index`.
template <class Key>
struct ResultWriter {
  KeyCodec<Key> codec;
  void* out;
  std::int64_t* index;
  std::int64_t pair_stride;
  bool integers_to_double;

  explicit ResultWriter(const SelectProblem& problem)
      : codec(problem.type),
        out(problem.out),
        index(problem.index),
        pair_stride(problem.pair_stride),
        integers_to_double(problem.out_type != problem.type) {}

  KOGRAD_FUNCTION bool wants_positions() const { return index != nullptr; }

  KOGRAD_FUNCTION void write_value(const RowOffsets& row, const Pair<Key> keys) const {
    if (integers_to_double) {
      // The sums of the upper and of the lower halves are exact, so only their sum rounds.
      const std::int64_t a = keys.lower;
      const std::int64_t b = keys.upper;
      const auto high = static_cast<double>((a >> 32) + (b >> 32));
      const auto low = static_cast<double>((a & 0xffffffff) + (b & 0xffffffff));
      static_cast<double*>(out)[row[row_out]] = high * 0x1p31 + low / 2;
      return;
    }
    const Key key = codec.middle(keys.lower, keys.upper);
    store_word(out, row[row_out], codec.size,
               codec.is_nan(key) ? codec.quiet_nan : codec.decode(key));
  }

  /// \pre The type is floating.
  KOGRAD_FUNCTION void write_nan(const RowOffsets& row) const {
    store_word(out, row[row_out], codec.size, codec.quiet_nan);
  }

  /// \pre wants_positions()
  KOGRAD_FUNCTION void write_positions(const RowOffsets& row,
                                       const Pair<std::int64_t> positions) const {
    index[row[row_index]] = positions.lower;
    index[row[row_index] + pair_stride] = positions.upper;
  }
};

}  // namespace kograd::impl
