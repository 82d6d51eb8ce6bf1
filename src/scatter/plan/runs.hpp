/// \file
/// The points of an index, grouped by target. Points and targets are counted without their slices:
/// a point by its *ordinal*, which keeps the order of the entries, and a target by its *key*.
///
/// The ordinals of one target are a *run*. A run longer than a piece is cut, from its own start,
/// into *pieces* of level 1, those into pieces of level 2, and so on. So its grouping follows from
/// its length alone, and not from layouts or from other runs.
#pragma once

#include "scatter/gpu/run_worker.hpp"

#include <cstdint>

namespace kograd::impl::planned {

/// An array of i32 or i64.
struct Numbers : gpu::Data {
  KOGRAD_FUNCTION std::int64_t operator[](const std::int64_t i) const {
    return gpu::number_at(*this, i);
  }

  KOGRAD_FUNCTION void set(const std::int64_t i, const std::int64_t number) const {
    if (size == 8) {
      gpu::element_at<std::int64_t>(bytes, i * 8) = number;
    } else {
      gpu::element_at<std::int32_t>(bytes, i * 4) = static_cast<std::int32_t>(number);
    }
  }
};

/// Positions in the ordinals.
struct Span {
  std::int64_t begin;
  std::int64_t end;

  KOGRAD_FUNCTION std::int64_t length() const { return end - begin; }
};

/// The pieces of one level, in the order of their first points.
struct Pieces {
  std::int64_t count;
  Numbers items;
  Numbers begins;
};

struct Runs {
  static constexpr int max_levels = 9;

  std::int64_t point_count;
  Numbers ordinals;

  /// An *item* is a target with its run, which may be empty. Where targets are far more than
  /// points, there is an item for each point instead, and only the first of a run is not empty.
  std::int64_t item_count;
  Numbers starts;  ///< One more than items.
  Numbers keys;    ///< Absent if an item's number is its key.

  int piece_bits;
  int levels;
  Pieces pieces[max_levels];  ///< From level 1 on.

  KOGRAD_FUNCTION Span run(const std::int64_t item) const {
    return {starts[item], starts[item + 1]};
  }
  KOGRAD_FUNCTION std::int64_t key(const std::int64_t item) const {
    return keys ? keys[item] : item;
  }

  KOGRAD_FUNCTION std::int64_t piece_length(const int level) const {
    return std::int64_t{1} << (level * piece_bits);
  }

  /// The highest level at which a run is cut, or 0.
  KOGRAD_FUNCTION int top_level(const Span run) const {
    int level = 0;
    while (level < levels && run.length() > piece_length(level + 1)) {
      ++level;
    }
    return level;
  }

  /// The piece of `run` that holds `position`.
  KOGRAD_FUNCTION Span piece(const Span run, const int level, const std::int64_t position) const {
    const std::int64_t begin = run.begin + ((position - run.begin) & -piece_length(level));
    return {begin, min(begin + piece_length(level), run.end)};
  }

  /// In each aligned block of a piece's length at most two pieces begin: the first of a run, and a
  /// later one of another. That gives each piece a *cell* of its own, without a prefix sum.
  KOGRAD_FUNCTION std::int64_t cell_count(const int level) const {
    return 2 * ((point_count >> (level * piece_bits)) + 1);
  }
  KOGRAD_FUNCTION std::int64_t cell(const Span run, const int level,
                                    const std::int64_t begin) const {
    return 2 * (begin >> (level * piece_bits)) + (begin == run.begin ? 1 : 0);
  }
};

}  // namespace kograd::impl::planned
