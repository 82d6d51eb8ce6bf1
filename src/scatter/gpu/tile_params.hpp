/// \file
/// A *tile* is as many targets as fit the shared memory of a team, with the entries that may hit
/// them. This file has the parameters of the two routes that work in tiles.
///
/// A line tile is a group of neighbouring lines, or a part of one, and its entries are read where
/// they lie. A partition has sorted all points by tile, so that each tile has a *list*. A tile with
/// too many entries for one team is *split*: teams reduce its *pieces*, and their totals are
/// merged.
#pragma once

#include "scatter/gpu/numbering.hpp"
#include "scatter/rules/rules.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kograd::impl::scatter::gpu {

/// Numbers the *items* of a tile's lines, which are its entries or its slots. Line and item are bit
/// fields of the number, so the offsets from a thread's first item to its others are constants.
struct TileIndexer {
  StridedIndexer<3> lines;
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

/// The launches for split tiles, in order. Other tiles need only the last.
enum class TileStage : std::uint8_t { total_pieces, grad_pieces, finish };

/// What one team works on: a tile, or a piece of one.
struct Tile {
  std::int64_t group;  ///< Its number among the groups of lines.
  std::int64_t first_line;
  int lines;  ///< 0 for a piece that does not exist.
  int first_slot;
  int slots;

  /// Entry `first_entry + item` is taken for each number from `begin` to `end`, if below
  /// `entry_end`.
  std::int64_t first_entry, entry_end;
  std::int64_t begin, end;

  Pieces pieces;

  /// Whether the totals come from the merge.
  KOGRAD_FUNCTION bool is_merged(const TileStage stage) const {
    return stage != TileStage::total_pieces && pieces.count > 0;
  }

  /// Whether the entries get their gradients in this stage.
  KOGRAD_FUNCTION bool writes_grads(const TileStage stage) const {
    return stage == TileStage::grad_pieces || (stage == TileStage::finish && pieces.count == 0);
  }
};

/// The two members of each target's TargetGrad, by key.
struct TargetGradTable {
  std::byte* tags;  ///< Null if every point takes its share.
  std::byte* shares;
};

struct TileParams {
  Tensors tensors;
  TypedData index;
  TileIndexer entries, slots;

  int slot_count;  ///< Of a line.
  int part_slots;  ///< A power of two, if there are groups or lists.
  int group_bits;  ///< A tile has up to 2^this lines, of one run.
  int cells;
  int padded_cells;  ///< Whole batches of a warp.
  std::int64_t run_length;
  Divisor parts, groups_per_run;
  Divisor interleaved_runs;  ///< The groups of so many runs alternate, as these share sectors.
  std::int64_t entry_count;
  std::int64_t entry_numbers;  ///< Where the sweep of the entries ends.
  League tiles;

  /// Lanes are peers if they have one line, which follows from these two, and one slot.
  std::uint32_t lanes_of_first_line;
  int line_bits_of_lane;
  int match_shift, match_bits;

  /// Warps that share no line share their turn.
  int turns;
  int turn_shift;

  /// Behind the cells, a byte may say whether each is hit, and 32 bits how often.
  bool counts_hits;
  int flags_offset, counts_offset;
  int scratch_bytes;

  /// A cell of a `float` sum may take more than `max_float_chain` steps.
  bool is_compensated;

  /// Of a partition: where each list starts, and the ordinals of the entries, for the `value`
  /// and the `result` of a gradient if they are not in the order of the lists.
  std::uint32_t* list_starts;
  std::byte* ordinals[2];
  Offsets<2> ordinal_strides;
  TargetGradTable target_grads;  ///< If there is one, `tensors` has no `result`.

  /// The gradient of a product keeps a Total for each entry between its sweeps: here, or if this is
  /// null in `result`.
  std::byte* kept_totals;
  bool is_one_batch;  ///< Then it keeps them in registers.

  std::int64_t piece_count;  ///< 0 if no tile can be split.
  std::int64_t piece_length;
  Divisor pieces_per_tile;
  std::byte* piece_totals;  ///< A row of `cells` for each piece.
  std::uint32_t* piece_counts;

  /// The merge gives each tile, or each stretch of a piece's length, some teams. Each takes
  /// 2^`merge_cell_bits` cells at a time, and its other threads share out the pieces.
  Divisor merge_teams_each;
  int merge_cell_bits;
  League merges;

  /// Where the gradient of a product has the totals of all pieces of a tile but this one.
  KOGRAD_FUNCTION std::int64_t row_of_others(const std::int64_t piece) const {
    return piece_count + piece;
  }

  KOGRAD_FUNCTION Tile tile(const std::int64_t number) const {
    const std::int64_t group = parts.quotient(number);
    const std::int64_t interleaved =
        interleaved_runs.value() == 1 ? group : interleaved_runs.quotient(group);
    const std::int64_t outer = groups_per_run.quotient(interleaved);
    const std::int64_t runs_before = group - (interleaved - outer) * interleaved_runs.value();
    const std::int64_t in_run = (interleaved - outer * groups_per_run.value()) << group_bits;
    Tile tile{};
    tile.group = group;
    tile.first_line = runs_before * run_length + in_run;
    tile.lines = static_cast<int>(min<std::int64_t>(run_length - in_run, 1 << group_bits));
    tile.first_slot = static_cast<int>(number - group * parts.value()) * part_slots;
    tile.slots = min(slot_count - tile.first_slot, part_slots);
    if (list_starts != nullptr) {
      tile.first_entry = list_starts[number];
      tile.entry_end = list_starts[number + 1];
      tile.end = tile.entry_end - tile.first_entry;
      if (piece_count > 0 && tile.end > max_unsplit_pieces * piece_length) {
        const std::int64_t span = span_of(tile.first_entry);
        tile.pieces = {2 * span + (tile.first_entry > span * piece_length ? 1 : 0), 2 * span + 2, 2,
                       span_of(tile.entry_end - 1) - span + 1};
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

  /// Lists are cut where all points would be cut into stretches of a piece's length. A stretch
  /// meets at most two split lists: that of its first point, and that of its last.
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

  KOGRAD_FUNCTION Tile work_of(const std::int64_t team, const TileStage stage) const {
    return stage == TileStage::finish ? tile(team) : piece(team);
  }

  /// Of tile `number`. Every split list holds a multiple of the longest unsplit length, and is
  /// merged under the number of its first.
  KOGRAD_FUNCTION Pieces pieces_to_merge(const std::int64_t number) const {
    if (list_starts == nullptr) {
      return tile(number).pieces;
    }
    const std::int64_t length = max_unsplit_pieces * piece_length;
    const Tile list = tile(list_of(number * length));
    return list.first_entry > (number - 1) * length ? list.pieces : Pieces{};
  }

  KOGRAD_FUNCTION int list_of(const std::int64_t entry) const {
    return element_at<std::int32_t>(index.bytes, entry * entries.item_strides[at_index]) >>
           ceil_log2(cells);
  }

 private:
  KOGRAD_FUNCTION std::int64_t span_of(const std::int64_t entry) const {
    return entry >> ceil_log2(piece_length);
  }
};

/// Nothing if the problem cannot go this way or, unless the route is forced, should not.
std::optional<TileParams> line_tile_params(const ScatterProblem& problem, const RuleSizes& rule,
                                           const LaunchSetup& setup);

/// How many parts `line_tile_params` would cut each line into, or 0 if the problem has no lines.
std::int64_t parts_of_lines(const ScatterProblem& problem, const RuleSizes& rule,
                            const LaunchSetup& setup);

/// Each point gathers the gradient of its target from the table.
struct GatherGradsParams {
  StripLaunch grid;  ///< That of the keys.
  TargetGradTable table;
  TypedData value, result;
  Offsets<2> strides;  ///< Of those two, by ordinal.
};

struct PartitionParams {
  /// Tiles may leave the gradients of their lists in place, to be sorted back towards their points.
  struct Unsort {
    SortParams sort;
    DirectParams direct;
  };

  KeysParams keys;
  SortParams sort;
  TileParams tiles;
  std::optional<Unsort> unsort;
  std::optional<GatherGradsParams> target_grads;
};

/// Nothing as for `line_tile_params`, or if it would ask for more than `most_bytes`.
std::optional<PartitionParams> partition_params(const ScatterProblem& problem,
                                                const RuleSizes& rule, const LaunchSetup& setup,
                                                std::int64_t most_bytes);

}  // namespace kograd::impl::scatter::gpu
