/// \file
/// The SIMD inner loops of the regimes, which are compiled for each instruction set and chosen at
/// run time. They work on whole vectors, so a buffer of keys needs room for `max_lanes` more after
/// its end, which they may overwrite.
#pragma once

#include "primitives/simd/common.hpp"
#include "select/host/tuning.hpp"
#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select::host {

struct StridedRange {
  std::int64_t count;
  std::int64_t stride;
};

/// A strided two-dimensional block of a tensor. In a buffer, the elements of each line become
/// adjacent.
struct Block {
  std::int64_t origin;
  StridedRange line;
  StridedRange lines;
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

/// Replaces the key `from` by `to`, and limits every other key to `ceiling`.
template <class Key>
struct Replacement {
  Key from;
  Key to;
  Key ceiling;
};

/// The results of one query for each column of a tile. An undefined row has `missing_key` for both
/// keys, and its number of values for both ranks, which is the rank of its first NaN.
template <class Key>
struct ColumnResults {
  alignas(cache_line_bytes) Key values[max_tile_rows];
  Pair<Key[max_tile_rows]> keys;
  Pair<Key[max_tile_rows]> ranks;
  Pair<Key[max_tile_rows]> positions;
};

/// The weight of an interpolation, measured from the nearer key: it is negative if that is the
/// upper one. Both conversions are exact.
inline double signed_weight_of(const double weight) { return weight < 0.5 ? weight : weight - 1; }
inline double weight_of(const double signed_weight) {
  return signed_weight < 0 ? signed_weight + 1 : signed_weight;
}

/// Memory that a pass prefetches while it runs, so that a later load need not wait.
struct Prefetch {
  const void* start = nullptr;
  std::int64_t bytes = 0;
};

/// A bracket that likely holds the ranks of a search, and the memory to prefetch while it is tried.
template <class Key>
struct Guess {
  Pair<Key> bracket;
  Prefetch upcoming;
};

/// The arguments of a selection among the keys in a buffer. The keys are not reordered.
template <class Key>
struct Search {
  Key* keys;
  std::int64_t count;
  std::int64_t values;  ///< How many of the keys are not NaNs.
  Pair<std::int64_t> ranks;
  Key* scratch;
  std::int64_t scratch_size;  ///< In keys. The scratch needs room for twice `max_lanes` more.
  int max_stalled_rounds;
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

/// How many keys lie below each end of a bracket, without and with that end.
struct BracketCounts {
  std::int64_t below_low = 0;
  std::int64_t up_to_low = 0;
  std::int64_t below_high = 0;  ///< Equals `up_to_low` if the two ends are equal.
  std::int64_t up_to_high = 0;
  std::int64_t values = 0;

  void operator+=(const BracketCounts& more) {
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

/// The word to store for an element that receives no gradient. If the gradient is added, that is
/// -0, which changes nothing, whereas adding +0 would turn -0 into +0.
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

  /// Loads the keys of the block, as KeyCodec::load gives them. It overwrites nothing around them.
  void (*load)(const KeyCodec<Key>& codec, const void* x, const Block& block, Key* keys,
               std::int64_t pitch);

  /// Fills the tile with the keys of the elements `line_starts[line] + offsets[i]`.
  void (*gather)(const KeyCodec<Key>& codec, const void* x, const std::int64_t* line_starts,
                 const std::int64_t* offsets, const Tile<Key>& tile);

  void (*replace)(const Tile<Key>& tile, Replacement<Key> replacement);

  /// Sets a key to `marker` if its byte in the block of `flags` is not 0. It overwrites nothing
  /// around the keys.
  void (*mask)(const std::uint8_t* flags, const Block& block, Key marker, Key* keys,
               std::int64_t pitch);

  /// Stores or adds the words of the block. If `streams`, it uses non-temporal stores.
  void (*store)(const GradientStore& x_grad, const Block& block, const Key* words,
                std::int64_t pitch, bool streams);

  /// Reads `from` as if its number of lines were rounded up to a multiple of `max_lanes`.
  void (*transpose)(const Tile<Key>& from, Key* to, std::int64_t pitch);

  /// Selects the two middle keys in each column of a tile, and counts its values. It also gives the
  /// ranks and positions if those are wanted. `wires` must be aligned, with room for `wire_count`
  /// vectors.
  void (*select_columns)(const KeyCodec<Key>& codec, MiddleRule rule, const Tile<Key>& tile,
                         Key* wires, bool wants_positions, ColumnResults<Key>& results);

  /// Sorts each column into a tile of the same pitch at `sorted`, which may be the same tile, and
  /// counts its values. `wires` is as above.
  void (*sort_columns)(const KeyCodec<Key>& codec, const Tile<Key>& tile, Key* wires, Key* sorted,
                       Key* values);

  /// Finds the positions that belong to the keys and ranks of `results`.
  void (*locate_in_columns)(const Tile<Key>& tile, ColumnResults<Key>& results);

  /// Stores what ResultWriter would for `count` pairs of keys, as adjacent elements of their own
  /// type. If `signed_weights` is null, those are their means. Returns how many it stored: it stops
  /// after the last whole vector, or before a vector that needs the scalar code.
  std::int64_t (*store_results)(const KeyCodec<Key>& codec, Pair<const Key*> keys,
                                const double* signed_weights, std::int64_t count, void* out);

  std::int64_t (*count_up_to)(Key* keys, std::int64_t count, Key key);

  /// Takes one small sample, and from it a bracket for each of the `queries` fractions of the
  /// values.
  void (*guess)(const KeyCodec<Key>& codec, const Key* keys, std::int64_t count,
                const float* fractions, int queries, Pair<Key>* brackets);

  Selected<Key> (*select)(const KeyCodec<Key>& codec, const Search<Key>& search);

  /// Partitions the keys. Those less than `pivot` go to `to.lower`, which may be `keys`. Those
  /// greater go to `to.upper`, which needs twice the usual room after them. Returns the two counts.
  Pair<std::int64_t> (*split)(Key* keys, std::int64_t count, Key pivot, Pair<Key*> to);

  /// Returns the index of the tie of `key` that follows `skip` others. If there is none, it returns
  /// `count`, and subtracts the ties that it passed from `skip`.
  std::int64_t (*find_tie)(const Key* keys, std::int64_t count, Key key, std::int64_t& skip);

  /// Adds the keys to `counts`, copies those strictly inside the bracket, and returns their number.
  std::int64_t (*filter)(const KeyCodec<Key>& codec, Key* keys, std::int64_t count,
                         Pair<Key> bracket, BracketCounts& counts, Key* candidates);

  /// Adds the keys to the counts of `group`, copies those that lie in any of its brackets, ends
  /// included, and returns their number. \pre The group has two brackets or more.
  std::int64_t (*filter_group)(const KeyCodec<Key>& codec, Key* keys, std::int64_t count,
                               BracketGroup<Key>& group, Key* to);

  /// Adds the ties of each row to `ties`. The rows are the tile's columns, or else its lines.
  void (*count_ties)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys, Key* ties);

  /// Replaces the ties of each row by its share, and other keys by `other`.
  void (*spread_shares)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys,
                        const Key* shares, Key other);

  /// Sets a bit for each tie in each line. It works on whole groups of `max_lanes` keys.
  void (*flag_ties)(const Tile<Key>& tile, const Key* tie_keys, TieFlags flags);

  /// Fills the tile as `spread_shares` would, but finds the ties from the flags and not from the
  /// keys.
  void (*spread_by_flags)(const Tile<Key>& tile, TieFlags flags, const Key* shares, Key other);
};

struct KernelSet {
  const char* instruction_set;
  Kernels<std::int32_t> narrow;
  Kernels<std::int64_t> wide;
};

/// The kernels for the best instruction set that this processor has.
const KernelSet& best_kernels();

template <class Key>
const Kernels<Key>& kernels_for() {
  if constexpr (sizeof(Key) == 8) {
    return best_kernels().wide;
  } else {
    return best_kernels().narrow;
  }
}

}  // namespace kograd::impl::select::host
