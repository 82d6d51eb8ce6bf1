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
};

/// What the networks found in each row of a tile. An undefined row has `missing_key` twice.
template <class Key>
struct ShortResults {
  alignas(cache_line_bytes) Pair<Key[max_tile_rows]> keys;
  Pair<Key[max_tile_rows]> positions;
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

/// The word for an element that takes no gradient. Added, -0 changes nothing, whereas +0 changes
/// -0.
template <class Key>
Key no_share(const GradientStore& x_grad) {
  return x_grad.add && is_floating(x_grad.type)
             ? least_key<Key>() >> 8 * (sizeof(Key) - x_grad.size)
             : 0;
}

template <class Key>
struct Kernels {
  /// Writes the keys of the block, as KeyCodec::load gives them, and nothing around them.
  void (*load)(const KeyCodec<Key>& codec, const void* x, const Block& block, Key* keys,
               std::int64_t pitch);

  /// Fills the tile with the keys of the elements `line_starts[line] + offsets[i]`.
  void (*gather)(const KeyCodec<Key>& codec, const void* x, const std::int64_t* line_starts,
                 const std::int64_t* offsets, const Tile<Key>& tile);

  /// Stores or adds the words of the block.
  void (*store)(const GradientStore& x_grad, const Block& block, const Key* words,
                std::int64_t pitch);

  /// Reads `from` as if its lines were a multiple of `max_lanes`.
  void (*transpose)(const Tile<Key>& from, Key* to, std::int64_t pitch);

  /// Selects in each column of a tile of up to `max_short_length` lines.
  void (*select_columns)(const KeyCodec<Key>& codec, MiddleRule rule, const Tile<Key>& tile,
                         bool wants_positions, ShortResults<Key>& results);

  /// Stores the middles of pairs of keys as adjacent floats or doubles. Returns how many it did:
  /// it stops before the last whole vector ends, or at a sum that overflows.
  std::int64_t (*store_middles)(const KeyCodec<Key>& codec, Pair<const Key*> keys,
                                std::int64_t count, void* out);

  std::int64_t (*count_up_to)(Key* keys, std::int64_t count, Key key);

  Selected<Key> (*select)(const KeyCodec<Key>& codec, const Search<Key>& search);

  /// The place of the tie of `key` that follows `skip` others. If there is none, returns `count`
  /// and takes the ties from `skip`.
  std::int64_t (*find_tie)(const Key* keys, std::int64_t count, Key key, std::int64_t& skip);

  /// Adds the keys to `tally`, copies those strictly inside the bracket, and returns their number.
  std::int64_t (*filter)(const KeyCodec<Key>& codec, Key* keys, std::int64_t count,
                         Pair<Key> bracket, Tally& tally, Key* survivors);

  /// Adds the ties of each row to `ties`. The rows are the tile's columns, or else its lines.
  void (*count_ties)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys, Key* ties);

  /// Replaces the ties of each row by its share, and other keys by `other`.
  void (*spread_shares)(const Tile<Key>& tile, bool rows_are_columns, const Key* tie_keys,
                        const Key* shares, Key other);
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
