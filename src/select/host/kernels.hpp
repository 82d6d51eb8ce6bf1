/// \file
/// The inner loops of the regimes, compiled for each instruction set and chosen at run time.
/// They work on whole vectors: a buffer of keys needs room for `max_lanes` more after its end,
/// which they may overwrite.
#pragma once

#include "primitives/simd/common.hpp"
#include "select/host/tuning.hpp"
#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::cpu {

struct Stretch {
  std::int64_t count;
  std::int64_t stride;
};

/// Lines of elements in a tensor. In a buffer the elements of a line are adjacent.
struct Block {
  std::int64_t origin;
  Stretch line;
  Stretch lines;
};

/// Keys in a buffer: `lines` of `length`, each `pitch` after the one before.
template <class Key>
struct Tile {
  Key* keys;
  std::int64_t lines;
  std::int64_t length;
  std::int64_t pitch;

  Key* line(const std::int64_t number) const { return keys + number * pitch; }

  /// The same keys in one line, if there are no gaps between the lines.
  Tile joined() const {
    return pitch == length ? Tile{keys, 1, lines * length, lines * length} : *this;
  }
};

/// `from` becomes `to`, and any other key at most `ceiling`.
template <class Key>
struct Replacement {
  Key from;
  Key to;
  Key ceiling;
};

/// One target in each column of a tile. An undefined row has `missing_key` twice, and its count of
/// values for both ranks, which leads to its first NaN.
template <class Key>
struct ColumnResults {
  alignas(cache_line_bytes) Key values[max_tile_rows];
  Pair<Key[max_tile_rows]> keys;
  Pair<Key[max_tile_rows]> ranks;
  Pair<Key[max_tile_rows]> positions;
};

/// The weight of a Place as seen from the nearer key: negative from the upper. This is exact.
inline double lean_of(const double weight) { return weight < 0.5 ? weight : weight - 1; }
inline double weight_of(const double lean) { return lean < 0 ? lean + 1 : lean; }

/// Memory that a pass asks for as it goes, so that a later load need not wait.
struct Upcoming {
  const void* start = nullptr;
  std::int64_t bytes = 0;
};

/// A bracket that likely holds the ranks of a search, and what the pass that tries it asks for.
template <class Key>
struct Guess {
  Pair<Key> bracket;
  Upcoming upcoming;
};

/// A selection among keys in a buffer, which stay as they are.
template <class Key>
struct Search {
  Key* keys;
  std::int64_t count;
  std::int64_t values;  ///< How many are not those of NaNs.
  Pair<std::int64_t> ranks;
  Key* scratch;
  std::int64_t scratch_size;  ///< It needs room for twice `max_lanes` more.
  int barren_rounds;
  const Guess<Key>* guess;  ///< If not null, the scratch must hold all keys.
};

template <class Key>
struct Selected {
  Pair<Key> keys;
  std::int64_t below;  ///< How many keys are less than the lower.
};

/// Which of the ties of each selected key is meant, counting from 0 in the order of positions.
template <class Key>
Pair<std::int64_t> tie_numbers(const Selected<Key>& selected, const Pair<std::int64_t> ranks) {
  return {ranks.lower - selected.below,
          selected.keys.upper == selected.keys.lower ? ranks.upper - selected.below : 0};
}

/// How many keys lie under each edge of a bracket.
struct Tally {
  std::int64_t below_low = 0;
  std::int64_t up_to_low = 0;
  std::int64_t below_high = 0;  ///< Or `up_to_low`, if the edges are equal.
  std::int64_t up_to_high = 0;
  std::int64_t values = 0;

  void operator+=(const Tally& more) {
    below_low += more.below_low;
    up_to_low += more.up_to_low;
    below_high += more.below_high;
    up_to_high += more.up_to_high;
    values += more.values;
  }
};

/// Brackets that one pass tests together, and what it has counted.
template <class Key>
struct BracketGroup {
  int size;
  Pair<Key> brackets[max_group_size];
  std::int64_t below[max_group_size];
  std::int64_t values;
};

/// Bit `i` of a word tells whether key `i` of `max_lanes` is a tie. Lines are `pitch` words apart.
struct TieFlags {
  std::uint16_t* words;
  std::int64_t pitch;
};

/// The word for an element that takes no gradient. Added, -0 changes nothing, whereas +0 changes
/// -0.
template <class Key>
Key no_share(const GradientStore& x_grad) {
  return x_grad.add && is_floating(x_grad.type)
             ? least_key<Key>() >> 8 * (sizeof(Key) - x_grad.size)
             : 0;
}

/// The vectors that `select_columns` and `sort_columns` need for so many lines.
inline std::int64_t wire_count(const std::int64_t lines) {
  return max<std::int64_t>(std::int64_t{1} << ceil_log2(lines), 2);
}

template <class Key>
struct Kernels {
  int lanes;

  /// Writes the keys of the block, as KeyCodec::load gives them, and changes nothing around them.
  void (*load)(const KeyCodec<Key>& codec, const void* x, const Block& block, Key* keys,
               std::int64_t pitch);

  /// Fills the tile with the keys of the elements `line_starts[line] + offsets[i]`.
  void (*gather)(const KeyCodec<Key>& codec, const void* x, const std::int64_t* line_starts,
                 const std::int64_t* offsets, const Tile<Key>& tile);

  void (*replace)(const Tile<Key>& tile, Replacement<Key> replacement);

  /// Sets to `marker` the keys whose flags in the block are not 0, and nothing around them.
  void (*mask)(const std::uint8_t* flags, const Block& block, Key marker, Key* keys,
               std::int64_t pitch);

  /// Stores or adds the words of the block. If it `streams`, see `stream_out`.
  void (*store)(const GradientStore& x_grad, const Block& block, const Key* words,
                std::int64_t pitch, bool streams);

  /// Reads `from` as if its lines were a multiple of `max_lanes`.
  void (*transpose)(const Tile<Key>& from, Key* to, std::int64_t pitch);

  /// Selects the middles in each column of a tile. Gives the values and keys, and the ranks and
  /// positions if those are wanted. `wires` is aligned, and has room for `wire_count` vectors.
  void (*select_columns)(const KeyCodec<Key>& codec, MiddleRule rule, const Tile<Key>& tile,
                         Key* wires, bool wants_positions, ColumnResults<Key>& results);

  /// Sorts each column into a tile of the same pitch at `sorted`, which may be the same tile, and
  /// counts its values. `wires` is as above.
  void (*sort_columns)(const KeyCodec<Key>& codec, const Tile<Key>& tile, Key* wires, Key* sorted,
                       Key* values);

  /// Finds the positions that belong to the keys and ranks of `results`.
  void (*locate_in_columns)(const Tile<Key>& tile, ColumnResults<Key>& results);

  /// Stores what ResultWriter would for pairs of keys, as adjacent elements of their own type:
  /// their middles, if `leans` is null. Returns how many it did: it stops after the last whole
  /// vector, or before one that it leaves to the writer.
  std::int64_t (*store_results)(const KeyCodec<Key>& codec, Pair<const Key*> keys,
                                const double* leans, std::int64_t count, void* out);

  std::int64_t (*count_up_to)(Key* keys, std::int64_t count, Key key);

  /// From one small sample, a bracket for each of `targets` fractions of the values.
  void (*guess)(const KeyCodec<Key>& codec, const Key* keys, std::int64_t count,
                const float* fractions, int targets, Pair<Key>* brackets);

  Selected<Key> (*select)(const KeyCodec<Key>& codec, const Search<Key>& search);

  /// Copies the keys less than `pivot` to `to.lower`, which may be `keys`, and those greater to
  /// `to.upper`, which needs twice the usual room after them. Returns how many each got.
  Pair<std::int64_t> (*split)(Key* keys, std::int64_t count, Key pivot, Pair<Key*> to);

  /// The place of the tie of `key` that follows `skip` others. If there is none, returns `count`
  /// and takes the ties from `skip`.
  std::int64_t (*find_tie)(const Key* keys, std::int64_t count, Key key, std::int64_t& skip);

  /// Adds the keys to `tally`, copies those strictly inside the bracket, and returns their number.
  std::int64_t (*filter)(const KeyCodec<Key>& codec, Key* keys, std::int64_t count,
                         Pair<Key> bracket, Tally& tally, Key* survivors);

  /// Counts the keys into `group`, copies those in any of its closed brackets, and returns their
  /// number. \pre It has two brackets or more.
  std::int64_t (*filter_group)(const KeyCodec<Key>& codec, Key* keys, std::int64_t count,
                               BracketGroup<Key>& group, Key* to);

  /// Adds the ties of each row to `ties`. The rows are the tile's columns, or else its lines.
  void (*count_ties)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys, Key* ties);

  /// Replaces the ties of each row by its share, and other keys by `other`.
  void (*spread_shares)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys,
                        const Key* shares, Key other);

  /// Notes the ties of each line's row, for whole groups of `max_lanes` keys.
  void (*flag_ties)(const Tile<Key>& tile, const Key* tie_keys, TieFlags flags);

  /// Fills the tile as `spread_shares` would have, had it still the keys that were flagged.
  void (*spread_by_flags)(const Tile<Key>& tile, TieFlags flags, const Key* shares, Key other);
};

struct KernelSet {
  const char* target;
  Kernels<std::int32_t> narrow;
  Kernels<std::int64_t> wide;
};

/// Those of the best instruction set that this processor has.
const KernelSet& best_kernels();

template <class Key>
const Kernels<Key>& kernels_for() {
  if constexpr (sizeof(Key) == 8) {
    return best_kernels().wide;
  } else {
    return best_kernels().narrow;
  }
}

}  // namespace kograd::impl::cpu
