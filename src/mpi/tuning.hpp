/// \file
/// The tuning of selections over ranks.
#pragma once

#include <cstdint>

namespace kograd::impl::distributed {

/// A round finds so many bits of a key. Its 16 counts fill one word if rows are shorter than 16.
inline constexpr int digit_bits = 4;
inline constexpr int digit_bins = 1 << digit_bits;

/// A lane has so many loads in flight.
inline constexpr int load_batch = 8;

/// Shorter lanes keep no list: reading them again costs no more.
inline constexpr int least_listing_steps = 32;

/// A host starts a thread for so many elements, and a step on one probe counts as so many.
inline constexpr std::int64_t elements_per_thread = 16 << 10;
inline constexpr std::int64_t elements_per_probe = 16;

/// For a bisection, a host copies a byte of each key in blocks of so many rows: a cache line a
/// step.
inline constexpr int block_rows = 64;

/// The tiles from which it copies stay in the first-level cache. Those of interleaved rows are so
/// wide that they are read a kilobyte at a stretch.
inline constexpr int column_tile_bytes = 36 << 10;
inline constexpr int max_tile_width = 4 * block_rows;

/// Where bisecting pays for its further collectives. Lengths are those of an average rank.
struct BisectionLimits {
  std::int64_t least_probes;
  std::int64_t least_elements;  ///< Of all probes, each of which adds `elements_per_probe`.
  std::int64_t most_length;
};

/// How a kind of processor likes its lanes.
struct LaneTuning {
  int warp_width;        ///< So many lanes take neighbouring elements. A power of two.
  int interleaved_rows;  ///< So many rows that lie side by side are read together.
  int least_steps;
  int most_steps;
  int most_interleaved_steps;
  std::int64_t busy_lanes;  ///< Lanes are shortened until there are so many.

  /// Beyond so many lanes of one probe, their atomics are spread over replicas.
  std::int64_t lanes_per_replica;

  bool copies_bytes;  ///< Whether a bisection counts in ByteColumns. \pre It is a host.
};

/// The choices that tests force. All ranks must make the same.
struct Tuning {
  /// A lane stays in the second-level cache while the targets, or the rows beside it, take turns.
  LaneTuning host{1, 16, 16 << 10, 16 << 10, 512, 1, std::int64_t{1} << 40, true};
  LaneTuning gpu{32, 32, 32, 256, 256, 256 << 10, 1024, false};

  /// Rows that get no sample are bisected within these limits; the second hold if any rank has a
  /// GPU. That reads x for every bit, and gains only the copies to the host and back.
  BisectionLimits bisected_on_hosts{1, 16 << 10, std::int64_t{1} << 31};
  BisectionLimits bisected_on_gpus{32 << 10, 0, 512};

  /// The most probes, and sampled keys, of a batch. They bound the workspace and the messages.
  std::int64_t batch_probes = 1 << 20;
  std::int64_t batch_samples = 1 << 24;

  /// A row's sample has one key for so many elements of an average rank, within these bounds.
  /// The bracket of the least holds an eighth of the row; a wider one would save no read.
  std::int64_t elements_per_sample = 32;
  std::int64_t least_sample = 1024;
  std::int64_t most_sample = 8192;

  /// A bracket reaches so many standard deviations to either side. It misses once in 16,000 rows.
  float bracket_deviations = 4;

  /// Scales the room of a lane's list.
  double list_room = 1;

  /// A leaf of the tree of ties spans 2^leaf_bits positions, and a node has 2^fan_bits children.
  int leaf_bits = 8;
  int fan_bits = 6;

  /// Counts are as wide as if whole rows had at least this length.
  std::int64_t least_counted_length = 0;
};

}  // namespace kograd::impl::distributed
