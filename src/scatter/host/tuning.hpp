/// \file
/// The tuning of the scatter engine for CPUs.
#pragma once

#include <cstdint>

namespace kograd::impl::scatter::host {

/// The elements that are decoded, converted and staged at a time, in the first-level cache.
inline constexpr std::int64_t block_size = 1024;

/// A block ends with a run of at least this length, and so needs no table of offsets.
inline constexpr std::int64_t long_run = 96;

/// Evenly spaced runs of points need no table either. They share a block up to this length.
inline constexpr std::int64_t shared_run = block_size / 2;

/// The indices of shorter runs are decoded by a pass of their own, in vectors that span the runs.
inline constexpr std::int64_t undecoded_run = 16;

/// The fewest elements that a vectorised loop takes between two prefetches.
inline constexpr std::int64_t vector_group = 32;

/// How far ahead a loop prefetches along an array. This is about what a core can have in flight
/// during the latency of memory.
inline constexpr std::int64_t prefetch_bytes = 2048;

/// How far ahead it prefetches through scattered elements.
inline constexpr std::int64_t prefetch_points = 32;

/// Elements are prefetched if they are scattered over more bytes than this. Nearer ones arrive in
/// time.
inline constexpr std::int64_t near_bytes = 2 << 20;

/// Nor are they prefetched if those of one block seem to lie within this many bytes of each other.
inline constexpr std::int64_t local_bytes = 256 << 10;

/// The indices in a cache line. A loop over points prefetches once for this many.
inline constexpr int index_group = 8;

/// From this size, rows are moved whole. Only those that count are moved, and past the caches if
/// they are many.
inline constexpr std::int64_t wide_row_bytes = 256;

/// Rows up to this size are copied by a loop of our own. `memmove` aligns the stores of longer
/// ones.
inline constexpr std::int64_t chunked_row_bytes = 512;

/// Work is cut into about this many items where it can be, whatever the number of threads.
inline constexpr std::int64_t ample_items = 64;

/// With fewer tiles than this, or pieces of them, some cores of a machine may be left idle.
inline constexpr std::int64_t enough_items = 16;

/// With this many points for each cell, a piece spends little on clearing and merging its state.
inline constexpr std::int64_t cheap_piece_points = 8;

/// One or two threads take a tile of up to this many times `max_tile_bytes` rather than sort its
/// points.
inline constexpr std::int64_t lone_tile_factor = 4;

/// They do so only if the tile has at most this many bytes for each point.
inline constexpr std::int64_t lone_tile_bytes_per_point = 32;

/// They take a tile of any size if it has at most this many bytes for each point. Sorting the
/// points then moves more memory than the misses of the cache do.
inline constexpr std::int64_t any_tile_bytes_per_point = 4;

/// Rows of up to this many elements are summed and gathered by loops of a fixed length.
inline constexpr int narrow_row = 4;

/// The points that are sampled to find skewed indices.
inline constexpr int skew_samples = 256;

/// The indices are skewed if one bucket gets one in this many of the samples.
inline constexpr int skewed_share = 12;

/// Rows up to this size travel with their cells into the buckets. Fetched later, each would cost a
/// cache line.
inline constexpr std::int64_t carried_row_bytes = 16;

/// A `float` sum first counts the terms of each target if an index moves at least this many
/// elements. Counting then costs less than accumulating in `double`.
inline constexpr std::int64_t counted_slice = 16;

/// It also counts them if there are more targets than this for each point.
inline constexpr std::int64_t counted_targets_per_point = 4;

/// The most points that share one of those counters, on average.
inline constexpr std::int64_t points_per_counter = 8;

/// The most threads that count, each in a table of its own.
inline constexpr std::int64_t max_counting_threads = 16;

/// The most columns that a sum over axes takes at a time.
inline constexpr std::int64_t sum_strip = 256;

/// Sums that would read fewer elements than this in a row are read across, several at a time.
inline constexpr std::int64_t short_sum = 64;

/// The strip of a copy whose operands disagree on the fastest axis.
inline constexpr std::int64_t transposed_strip = 32;

/// The rows that such a copy moves together: a cache line of floats from each column.
inline constexpr std::int64_t transposed_rows = 16;

/// The bytes of a column-major mask that are packed at a time, so that several rows share each
/// cache line.
inline constexpr std::int64_t transposed_mask_bytes = 16 << 10;

/// The most adjacent elements of a slice that the replay of a plan takes together, in vectors.
inline constexpr int replay_strip = 256;

/// It takes fewer elements than this one by one.
inline constexpr int min_replay_strip = 3;

/// A sum takes fewer elements than this in groups of up to three.
inline constexpr int min_replay_strip_of_sums = 10;

/// The elements of a plan for which a thread is started, and which it takes at a time.
inline constexpr std::int64_t plan_task_elements = 16 << 10;

/// Adjacent elements that are taken one by one are taken for this many items, which stay in the
/// cache.
inline constexpr std::int64_t replay_cached_items = 32;

/// How far ahead a replay prefetches the strips of points.
inline constexpr std::int64_t replay_bytes_ahead = 6 << 10;

/// How many items ahead it prefetches targets.
inline constexpr std::int64_t replay_items_ahead = 8;

/// One thread that reads scattered points in the order of memory is faster than this many that read
/// them by target.
inline constexpr int max_threads_beside_stream = 2;

/// The choices that tests force. Those of sizes may change the grouping of sums.
struct Tuning {
  /// A thread is started for this many elements, which are about 10 microseconds of work.
  std::int64_t elements_per_thread = 16 << 10;

  /// Short lines share a tile until it has this many elements, which pay for setting it up.
  std::int64_t min_tile_elements = 4 << 10;

  /// The state of a tile should have at most this size, to stay in a core's second-level cache.
  std::int64_t tile_bytes = 256 << 10;

  /// A tile that cannot be cut further may have this size, which still costs less than sorting its
  /// points.
  std::int64_t max_tile_bytes = 1 << 20;

  /// The fewest lines that a tile takes if they lie side by side. Up to four times as many are
  /// taken while they fit, as each row of a strip costs a TLB miss.
  std::int64_t line_strip = 16;

  /// The narrowest strip of a slice that a tile takes.
  std::int64_t slice_strip_bytes = 1024;

  /// The most lines that a tile takes. More would leave the first-level cache, and too few rows in
  /// a block to prefetch.
  std::int64_t max_line_strip = 256;

  /// The fewest elements in a piece of a tile's points, of a sum, or of a mask.
  std::int64_t piece_elements = 16 << 10;

  /// The points that are sorted at a time, which stay in the second-level cache meanwhile. With a
  /// power of two, all segments would be written through the same few cache sets.
  std::int64_t chunk_points = 17 << 10;

  /// More points are sorted at a time if a bucket would get fewer than this many of them.
  std::int64_t segment_points = 32;

  /// With fewer entries than this, ties of floats are counted in 32 bits.
  std::int64_t narrow_count = INT32_MAX;

  /// An output of this size leaves the caches anyway.
  std::int64_t streamed_bytes = 32 << 20;

  /// With more targets than this for each point, only those that are hit get a cell.
  std::int64_t sparse_targets_per_point = 8;

  /// The backend never has a second thread, so its sums need not be grouped as those of many are.
  bool is_serial = false;
};

}  // namespace kograd::impl::scatter::host
