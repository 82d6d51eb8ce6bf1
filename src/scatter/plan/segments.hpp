/// \file
/// The points of an index, grouped by target in compressed rows. Slices are not counted here. A
/// point is numbered by its *ordinal*, which keeps the order of the entries, and a target by its
/// *key*.
///
/// The ordinals of one target are a *segment*. A long segment is cut, from its own start, into
/// *pieces* of level 1, those are grouped into pieces of level 2, and so on. So the grouping of its
/// sum follows from its length alone, and not from layouts or from other segments.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/batch.hpp"
#include "scatter/rules/rules.hpp"

#include <cstdint>

namespace kograd::impl::scatter::plan {

/// An array of i32 or i64.
struct Numbers : TypedData {
  KOGRAD_FUNCTION std::int64_t operator[](const std::int64_t i) const {
    return number_at(*this, i);
  }

  KOGRAD_FUNCTION void set(const std::int64_t i, const std::int64_t number) const {
    if (size == 8) {
      element_at<std::int64_t>(bytes, i * 8) = number;
    } else {
      element_at<std::int32_t>(bytes, i * 4) = static_cast<std::int32_t>(number);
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

struct Segments {
  static constexpr int max_levels = 9;

  std::int64_t point_count;
  Numbers ordinals;

  /// An *item* is a target with its segment, which may be empty. If there are far more targets than
  /// points, there is an item for each point instead, and only the first item of a segment is not
  /// empty.
  std::int64_t item_count;
  Numbers starts;  ///< One more than items.
  Numbers keys;    ///< Absent if an item's number is its key.

  int piece_bits;
  int levels;
  Pieces pieces[max_levels];  ///< From level 1 on.

  KOGRAD_FUNCTION Span segment(const std::int64_t item) const {
    return {starts[item], starts[item + 1]};
  }
  KOGRAD_FUNCTION std::int64_t key(const std::int64_t item) const {
    return keys ? keys[item] : item;
  }

  KOGRAD_FUNCTION std::int64_t piece_length(const int level) const {
    return std::int64_t{1} << (level * piece_bits);
  }

  /// The highest level at which a segment is cut, or 0.
  KOGRAD_FUNCTION int top_level(const Span segment) const {
    int level = 0;
    while (level < levels && segment.length() > piece_length(level + 1)) {
      ++level;
    }
    return level;
  }

  /// The piece of `segment` that holds `position`.
  KOGRAD_FUNCTION Span piece(const Span segment, const int level,
                             const std::int64_t position) const {
    const std::int64_t begin = segment.begin + ((position - segment.begin) & -piece_length(level));
    return {begin, min(begin + piece_length(level), segment.end)};
  }

  /// In each aligned block of a piece's length at most two pieces begin: the first of a segment,
  /// and a later one of another. That gives each piece a *cell* of its own, without a prefix sum.
  KOGRAD_FUNCTION std::int64_t cell_count(const int level) const {
    return 2 * ((point_count >> (level * piece_bits)) + 1);
  }
  KOGRAD_FUNCTION std::int64_t cell(const Span segment, const int level,
                                    const std::int64_t begin) const {
    return 2 * (begin >> (level * piece_bits)) + (begin == segment.begin ? 1 : 0);
  }
};

}  // namespace kograd::impl::scatter::plan
