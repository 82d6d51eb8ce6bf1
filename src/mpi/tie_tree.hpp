/// \file
/// Trees of partial sums over the ties of a key, by position, in which one thread quickly finds the
/// j-th tie.
#pragma once

#include "mpi/message.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// The shape of the trees, one for each lookup. Level 0 has the leaves. The last two levels have
/// one node each: the root, and a copy of it that is sent.
struct TieTrees {
  std::int64_t lookups;
  std::int64_t length;  ///< The length of this rank's part of a row.
  int leaf_bits;
  int fan_bits;

  KOGRAD_FUNCTION int root_level() const {
    return ceil_div(max(ceil_log2(max<std::int64_t>(length, 1)) - leaf_bits, 0), fan_bits);
  }

  /// The nodes of one tree at `level`.
  KOGRAD_FUNCTION std::int64_t width(const int level) const {
    return (max<std::int64_t>(length - 1, 0) >> min(leaf_bits + level * fan_bits, 63)) + 1;
  }

  /// Where the nodes of one tree at `level` start. They are stored level by level, and within a
  /// level tree by tree.
  KOGRAD_FUNCTION std::int64_t start(const int level, const std::int64_t lookup = 0) const {
    std::int64_t before = 0;
    for (int lower = 0; lower < level; ++lower) {
      before += width(lower);
    }
    return before * lookups + lookup * width(level);
  }

  std::int64_t words() const { return start(root_level() + 2); }
};

/// Fills `level` from the one below.
struct SumChildren {
  TieTrees trees;
  Word* nodes;
  int level;

  KOGRAD_FUNCTION void operator()(const std::int64_t place) const {
    const std::int64_t lookup = trees.width(level) == 1 ? place : place / trees.width(level);
    const std::int64_t first = (place - lookup * trees.width(level)) << trees.fan_bits;
    const std::int64_t end = min(first + (1 << trees.fan_bits), trees.width(level - 1));
    const Word* const children = nodes + trees.start(level - 1, lookup);
    Word sum = 0;
    KOGRAD_UNROLL_BY_8
    for (std::int64_t child = first; child < end; ++child) {
      sum += children[child];
    }
    nodes[trees.start(level) + place] = sum;
  }
};

/// Finds the leaf that holds the tie after `skip` others, and subtracts the ties of earlier leaves
/// from `skip`. \pre The root counts more than `skip`.
KOGRAD_FUNCTION std::int64_t find_leaf(const TieTrees& trees, const Word* const nodes,
                                       const std::int64_t lookup, Word& skip) {
  std::int64_t node = 0;
  for (int level = trees.root_level() - 1; level >= 0; --level) {
    const Word* const counts = nodes + trees.start(level, lookup);
    for (node <<= trees.fan_bits; counts[node] <= skip; ++node) {
      skip -= counts[node];
    }
  }
  return node;
}

}  // namespace kograd::impl::mpi
