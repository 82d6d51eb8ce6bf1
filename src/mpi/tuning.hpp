/// \file
/// The tuning of selections over ranks.
#pragma once

#include <cstdint>

namespace kograd::impl::mpi {

/// The bits of a key that one pass finds. Its 16 counts fit one word if rows are shorter than 16.
inline constexpr int digit_bits = 4;
inline constexpr int digit_bins = 1 << digit_bits;

/// The loads that a work item has in flight.
inline constexpr int load_batch = 8;

/// The fewest steps for which a work item keeps a list. Reading a shorter one again costs no more.
inline constexpr int least_listing_steps = 32;

/// The elements for which a CPU uses one more thread.
inline constexpr std::int64_t elements_per_thread = 16 << 10;

/// The work on the state of one search counts as this many elements.
inline constexpr std::int64_t elements_per_search = 16;

/// The rows in a block of ByteColumns, so that each step of a block is one cache line.
inline constexpr int block_rows = 64;

/// The bytes of keys in a tile of ByteColumns, which should stay in the first-level cache.
inline constexpr int column_tile_bytes = 36 << 10;

/// The rows in such a tile if they are interleaved, so that they are read a kilobyte at a time.
inline constexpr int max_tile_width = 4 * block_rows;

/// The limits within which bisection is worth its extra collectives. Lengths are those of an
/// average rank's part.
struct BisectionLimits {
  std::int64_t least_searches;
  std::int64_t least_elements;  ///< Over all searches, each of which adds `elements_per_search`.
  std::int64_t most_length;
};

/// The shape of the work items on one kind of processor.
struct WorkTuning {
  int warp_width;        ///< The work items that take neighbouring elements. A power of two.
  int interleaved_rows;  ///< The rows that are read together if they are interleaved.
  int least_steps;
  int most_steps;
  int most_interleaved_steps;
  std::int64_t busy_items;  ///< Work items are shortened until there are this many.

  /// The work items of one search whose atomics share one replica of a message.
  std::int64_t items_per_replica;

  bool copies_bytes;  ///< Whether a bisection counts in ByteColumns. Only a CPU can.
};

/// The constants that tests change to force a path. They must be equal on all ranks.
struct Tuning {
  /// A CPU's work item stays in the second-level cache while the other queries, or the rows beside
  /// it, take their turns.
  WorkTuning host{1, 16, 16 << 10, 16 << 10, 512, 1, std::int64_t{1} << 40, true};
  WorkTuning gpu{32, 32, 32, 256, 256, 256 << 10, 1024, false};

  /// Rows that get no sample are bisected within these limits, if all ranks run on CPUs.
  BisectionLimits bisected_on_hosts{1, 16 << 10, std::int64_t{1} << 31};

  /// The same if any rank has a GPU. A GPU reads x for every bit, and saves only the copies to the
  /// host and back.
  BisectionLimits bisected_on_gpus{32 << 10, 0, 512};

  /// The most searches in a batch, which bounds the workspace and the messages.
  std::int64_t batch_searches = 1 << 20;

  /// The most sampled keys in a batch, for the same reason.
  std::int64_t batch_samples = 1 << 24;

  /// A row's sample has one key for this many elements of an average rank's part.
  std::int64_t elements_per_sample = 32;

  /// The smallest sample, in keys. Its bracket holds an eighth of the row, and a wider one would
  /// save no read.
  std::int64_t least_sample = 1024;

  /// The largest sample, in keys.
  std::int64_t most_sample = 8192;

  /// Half the width of a bracket, in standard deviations. It misses once in 16,000 rows.
  float bracket_deviations = 4;

  /// A factor on the capacity of a work item's list.
  double list_room = 1;

  /// A leaf of the tree of ties spans 2^leaf_bits positions, and a node has 2^fan_bits children.
  int leaf_bits = 8;
  int fan_bits = 6;

  /// Counts are as wide as if whole rows had at least this length.
  std::int64_t least_counted_length = 0;
};

}  // namespace kograd::impl::mpi
