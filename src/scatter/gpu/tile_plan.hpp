/// \file
/// Tiles: as many targets as fit the scratch of a team, with the entries that may hit them.
///
/// Either a tile is a group of neighbouring lines, or a part of one, and its entries are read where
/// they lie. Or a partition has sorted all points by tile, and each tile has a *list*. A tile with
/// too many entries for one team is *split*: teams total its *pieces*, and those totals are merged.
#pragma once

#include "scatter/gpu/rules.hpp"
#include "scatter/gpu/sort_plan.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl::gpu {

/// Numbers the *items* of a tile's lines, which are its entries or its slots. Line and item are bit
/// fields of the number, so the offsets from a thread's first item to its others are constants.
struct Sweep {
  Walk<3> lines;
  Offsets<3> item_strides;
  int line_shift, item_shift;
  std::int64_t line_mask, item_mask;
  int line_steps[batch_length];
  int item_steps[batch_length];
  std::int64_t steps[3][batch_length];

  KOGRAD_FUNCTION int line(const std::int64_t number) const {
    return static_cast<int>((number >> line_shift) & line_mask);
  }
  KOGRAD_FUNCTION std::int64_t item(const std::int64_t number) const {
    return (number >> item_shift) & item_mask;
  }
};

/// The numbers of the pieces of a split tile, in order.
struct Pieces {
  std::int64_t first, second, step;
  std::int64_t count;  ///< 0 unless the tile is split.

  KOGRAD_FUNCTION std::int64_t operator[](const std::int64_t i) const {
    return i == 0 ? first : second + (i - 1) * step;
  }
};

/// What one team works on: a tile, or a piece of one.
struct Tile {
  std::int64_t first_line;
  int lines;  ///< 0 for a piece that does not exist.
  int first_slot;
  int slots;

  /// Entry `first_entry + item` is taken for each number from `begin` to `end`, if below `entry_end`.
  std::int64_t first_entry, entry_end;
  std::int64_t begin, end;

  Pieces pieces;
};

struct TilePlan {
  Tensors tensors;
  Data index;
  Sweep entries, slots;

  int slot_count;  ///< Of a line.
  int part_slots;  ///< A power of two.
  int group_bits;  ///< A tile has up to 2^this lines, of one run.
  std::int64_t run_length;
  Divisor parts, groups_per_run;
  std::int64_t entry_count;
  std::int64_t entry_numbers;  ///< Where the sweep of the entries ends.
  Threads tiles;

  /// Lanes are peers if they have one line, which follows from these two, and one slot.
  std::uint32_t lanes_of_first_line;
  int line_bits_of_lane;
  int match_bits;

  /// Warps that share no line share their turn.
  int turns;
  int turn_shift;

  bool counts_hits;  ///< In 32 bits; otherwise a byte says whether a target is hit.
  std::size_t marks_offset;
  std::size_t scratch_bytes;

  /// Of a partition: where each list starts, and for a gradient the ordinal of each entry.
  std::uint32_t* list_starts;
  Data ordinals;
  Offsets<2> ordinal_strides;

  std::int64_t piece_count;  ///< 0 if no tile can be split.
  std::int64_t piece_length;
  Divisor pieces_per_tile;
  std::byte* piece_totals;
  std::uint32_t* piece_counts;

  /// The merge gives each tile, or each stretch of a piece's length, some teams. Each takes
  /// 2^`merge_cell_bits` cells at a time, and its other threads share out the pieces.
  Divisor merge_teams_each;
  int merge_cell_bits;
  Threads merges;

  /// A list is split if it is longer than this many pieces.
  static constexpr int max_unsplit_pieces = 4;

  KOGRAD_FUNCTION int cells() const { return part_slots << group_bits; }

  KOGRAD_FUNCTION Tile tile(const std::int64_t number) const {
    const std::int64_t group = parts.quotient(number);
    const std::int64_t runs_before = groups_per_run.quotient(group);
    const std::int64_t in_run = (group - runs_before * groups_per_run.value()) << group_bits;
    Tile tile{};
    tile.first_line = runs_before * run_length + in_run;
    tile.lines = static_cast<int>(min<std::int64_t>(run_length - in_run, 1 << group_bits));
    tile.first_slot = static_cast<int>(number - group * parts.value()) * part_slots;
    tile.slots = min(slot_count - tile.first_slot, part_slots);
    if (list_starts != nullptr) {
      tile.first_entry = list_starts[number];
      tile.entry_end = list_starts[number + 1];
      tile.end = tile.entry_end - tile.first_entry;
      if (piece_count > 0 && tile.end > max_unsplit_pieces * piece_length) {
        const std::int64_t stretch = stretch_of(tile.first_entry);
        tile.pieces = {2 * stretch + (tile.first_entry > stretch * piece_length ? 1 : 0),
                       2 * stretch + 2, 2, stretch_of(tile.entry_end - 1) - stretch + 1};
      }
    } else {
      tile.entry_end = entry_count;
      tile.end = entry_numbers;
      if (piece_count > 0) {
        const std::int64_t first = number * pieces_per_tile.value();
        tile.pieces = {first, first + 1, 1, pieces_per_tile.value()};
      }
    }
    return tile;
  }

  /// Lists are cut where all points would be cut into stretches of a piece's length. A stretch meets
  /// at most two split lists: that of its first point, and that of its last.
  KOGRAD_FUNCTION Tile piece(const std::int64_t number) const {
    if (list_starts == nullptr) {
      const std::int64_t whole = pieces_per_tile.quotient(number);
      Tile piece = tile(whole);
      piece.begin = (number - whole * pieces_per_tile.value()) * piece_length;
      piece.end = min(piece.begin + piece_length, piece.end);
      return piece;
    }
    const std::int64_t begin = number / 2 * piece_length;
    const std::int64_t end = min(begin + piece_length, entry_count);
    Tile piece = tile(list_of(number % 2 == 0 ? begin : end - 1));
    if (piece.pieces.count == 0 || (number % 2 == 1 && piece.first_entry <= begin)) {
      piece.lines = 0;
    }
    piece.first_entry = max(piece.first_entry, begin);
    piece.entry_end = min(piece.entry_end, end);
    piece.end = piece.entry_end - piece.first_entry;
    return piece;
  }

  /// Of tile `number`, or of the split list that starts in that stretch.
  KOGRAD_FUNCTION Pieces pieces_to_merge(const std::int64_t number) const {
    if (list_starts == nullptr) {
      return tile(number).pieces;
    }
    const Tile last = tile(list_of(min((number + 1) * piece_length, entry_count) - 1));
    return last.first_entry >= number * piece_length ? last.pieces : Pieces{};
  }

 private:
  KOGRAD_FUNCTION std::int64_t stretch_of(const std::int64_t entry) const {
    return entry >> ceil_log2(piece_length);
  }

  KOGRAD_FUNCTION int list_of(const std::int64_t entry) const {
    return element_at<std::int32_t>(index.bytes, 4 * entry) >> ceil_log2(part_slots);
  }
};

/// Nothing if the problem cannot go this way or, unless the route is forced, should not.
std::optional<TilePlan> plan_lines(const ScatterProblem& problem, const RuleSizes& rule,
                                   const Setting& setting);

struct PartitionPlan {
  SortPlan sort;
  TilePlan tiles;
};

std::optional<PartitionPlan> plan_partition(const ScatterProblem& problem, const RuleSizes& rule,
                                            const Setting& setting);

}  // namespace kograd::impl::gpu
