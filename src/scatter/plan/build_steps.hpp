/// \file
/// The functors that build a plan, on any backend. Each is the body of a parallel loop whose
/// iterations are independent.
#pragma once

#include "scatter/plan/segments.hpp"
#include "scatter/plan/tuning.hpp"

#include <cstdint>
#include <variant>

namespace kograd::impl::scatter::plan {

/// Packs an index, without negative coordinates.
struct CopyIndex {
  static constexpr const char* label = "kograd::scatter_plan::copy_index";
  StridedIndexer<1> places;
  Numbers index;
  std::int64_t extent;
  Numbers slots;

  KOGRAD_FUNCTION void operator()(const std::int64_t ordinal) const {
    slots.set(ordinal, static_cast<std::int64_t>(wrap_index(index[places(ordinal)[0]], extent)));
  }
};

struct CopyNumbers {
  static constexpr const char* label = "kograd::scatter_plan::copy";
  Numbers from;
  Numbers to;
  int dropped_bits = 0;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const {
    to.set(i, from[i] >> dropped_bits);
  }
};

struct PickNumbers {
  static constexpr const char* label = "kograd::scatter_plan::pick";
  Numbers from;
  Numbers places;
  Numbers to;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const { to.set(i, from[places[i]]); }
};

struct InvertOrder {
  static constexpr const char* label = "kograd::scatter_plan::invert";
  Numbers order;
  Numbers places;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const { places.set(order[i], i); }
};

/// From an ordinal to its key, or with `places` to the place of that key in some order.
struct TargetOf {
  StridedIndexer<1> lines;
  Numbers slots;
  std::int64_t slot_stride;
  Numbers places;

  KOGRAD_FUNCTION std::int64_t operator()(const std::int64_t ordinal) const {
    const std::int64_t key = lines(ordinal)[0] + slots[ordinal] * slot_stride;
    return places ? places[key] : key;
  }
};

struct ListTargets {
  static constexpr const char* label = "kograd::scatter_plan::targets";
  TargetOf target_of;
  Numbers targets;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const { targets.set(i, target_of(i)); }
};

/// Finds where each number from 0 to `last` starts in a sorted list: first every
/// `search_stride`th and the last, and then those between.
struct FindStarts {
  static constexpr const char* label = "kograd::scatter_plan::starts";
  Numbers sorted;
  std::int64_t size;
  std::int64_t last;
  bool is_coarse;
  Numbers starts;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const {
    const std::int64_t number = is_coarse ? min(i * search_stride, last) : i;
    const std::int64_t below = number - number % search_stride;
    if (!is_coarse && number == below) {
      return;
    }
    const Span span =
        is_coarse ? Span{0, size} : Span{starts[below], starts[min(below + search_stride, last)]};
    starts.set(number, first_where(span.begin, span.end,
                                   [&](const std::int64_t at) { return sorted[at] >= number; }));
  }
};

/// The starts where there is an item for each point.
struct FindSparseStarts {
  static constexpr const char* label = "kograd::scatter_plan::sparse_starts";
  Numbers sorted;
  std::int64_t size;
  Numbers starts;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const {
    const auto is_past = [&](const std::int64_t at) { return sorted[at] != sorted[i - 1]; };
    starts.set(i, i == 0 || i == size || is_past(i) ? i : first_where(i, size, is_past));
  }
};

/// Gives a target the least label of the groups that its points are in. Without `of_groups`, a
/// group's label is its number.
struct LabelTargets {
  static constexpr const char* label = "kograd::scatter_plan::label_targets";
  Segments segments;
  int group_bits;
  Numbers of_groups;
  Numbers of_targets;

  KOGRAD_FUNCTION void operator()(const std::int64_t key) const {
    const Span segment = segments.segment(key);
    std::int64_t least = segments.point_count >> group_bits;
    for (std::int64_t at = segment.begin; at < min(segment.end, segment.begin + cluster_points);
         ++at) {
      const std::int64_t group = segments.ordinals[at] >> group_bits;
      least = min(least, of_groups ? of_groups[group] : group);
    }
    of_targets.set(key, least);
  }
};

/// Gives a group the least label of its targets.
struct LabelGroups {
  static constexpr const char* label = "kograd::scatter_plan::label_groups";
  TargetOf label_of;
  int group_bits;
  Numbers of_groups;

  KOGRAD_FUNCTION void operator()(const std::int64_t group) const {
    const std::int64_t end = min((group + 1) << group_bits, label_of.lines.size);
    std::int64_t least = INT64_MAX;
    for (std::int64_t ordinal = group << group_bits; ordinal < end; ++ordinal) {
      least = min(least, label_of(ordinal));
    }
    of_groups.set(group, least);
  }
};

/// Notes for a pair of neighbouring points whether their targets are far apart.
struct SamplePairs {
  static constexpr const char* label = "kograd::scatter_plan::sample";
  TargetOf target_of;
  std::int64_t near_targets;
  std::uint8_t* are_far;

  KOGRAD_FUNCTION void operator()(const std::int64_t sample) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    const auto pair =
        static_cast<std::int64_t>(multiply_high(sample * golden_ratio, target_of.lines.size / 2));
    const std::int64_t distance = target_of(2 * pair) - target_of(2 * pair + 1);
    are_far[sample] = max(distance, -distance) > near_targets ? 1 : 0;
  }
};

/// The piece that a cell is for. Its `begin` is `point_count` if there is none.
struct PieceOfCell {
  std::int64_t item;
  std::int64_t begin;

  KOGRAD_FUNCTION PieceOfCell(const Segments& segments, const int level, const std::int64_t cell)
      : item(0), begin(segments.point_count) {
    const std::int64_t length = segments.piece_length(level);
    const std::int64_t block = cell / 2 * length;
    // A segment that begins in the block reaches its end, and one that continues in it holds its
    // start.
    const bool is_first = cell % 2 == 1;
    const std::int64_t position = is_first ? block + length - 1 : block;
    if (position >= segments.point_count) {
      return;
    }
    item = first_where(0, segments.item_count,
                       [&](const std::int64_t i) { return segments.starts[i + 1] > position; });
    const Span segment = segments.segment(item);
    const std::int64_t in_block = block + (segment.begin & (length - 1));
    if (segment.length() > length && (segment.begin >= block) == is_first &&
        in_block < segment.end) {
      begin = in_block;
    }
  }
};

/// The ordinal with which each cell's piece begins, or `point_count`.
struct FindPieces {
  static constexpr const char* label = "kograd::scatter_plan::find_pieces";
  Segments segments;
  int level;
  Numbers first_ordinals;

  KOGRAD_FUNCTION void operator()(const std::int64_t cell) const {
    const std::int64_t begin = PieceOfCell(segments, level, cell).begin;
    first_ordinals.set(cell, begin == segments.point_count ? begin : segments.ordinals[begin]);
  }
};

struct CountPieces {
  static constexpr const char* label = "kograd::scatter_plan::count_pieces";
  Numbers first_ordinals;  ///< Sorted.
  std::int64_t cells;
  std::int64_t point_count;
  std::int64_t* count;

  KOGRAD_FUNCTION void operator()(std::int64_t /*only*/) const {
    *count = first_where(0, cells,
                         [&](const std::int64_t i) { return first_ordinals[i] == point_count; });
  }
};

struct ListPieces {
  static constexpr const char* label = "kograd::scatter_plan::list_pieces";
  Segments segments;
  int level;
  Numbers cells;
  Pieces pieces;

  KOGRAD_FUNCTION void operator()(const std::int64_t i) const {
    const PieceOfCell piece(segments, level, cells[i]);
    pieces.items.set(i, piece.item);
    pieces.begins.set(i, piece.begin);
  }
};

using BuildStep = std::variant<CopyIndex, CopyNumbers, PickNumbers, InvertOrder, ListTargets,
                               FindStarts, FindSparseStarts, LabelTargets, LabelGroups, SamplePairs,
                               FindPieces, CountPieces, ListPieces>;

}  // namespace kograd::impl::scatter::plan
