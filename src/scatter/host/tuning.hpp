/// \file
/// The tuning of the scatter engine for CPUs.
#pragma once

#include <cstdint>

namespace kograd::impl::host_scatter {

/// Elements are decoded, converted and staged so many at a time, in the first-level cache.
inline constexpr std::int64_t block_size = 1024;

/// A block ends with a run of at least this length, and so needs no table of offsets.
inline constexpr std::int64_t long_run = 96;

/// Evenly spaced runs of points need no table either, and share a block up to this length.
inline constexpr std::int64_t shared_run = block_size / 2;

/// The indices of shorter runs are decoded by a pass of their own, in vectors that span the runs.
inline constexpr std::int64_t undecoded_run = 16;

/// Loops that prefetch are vectorised in groups of at least so many elements, between two requests.
inline constexpr std::int64_t vector_group = 32;

/// How far loads ask ahead, along a stream and through scattered elements: about the latency of
/// memory times what a core can have in flight.
inline constexpr std::int64_t prefetch_bytes = 2048;
inline constexpr std::int64_t prefetch_points = 32;

/// Elements that are scattered over more than this are prefetched. Nearer ones arrive in time.
inline constexpr std::int64_t near_bytes = 2 << 20;

/// Rows from this size are moved whole: only those that count, and past the caches if they are
/// many.
inline constexpr std::int64_t wide_row_bytes = 256;

/// Rows up to this size are copied by a loop of our own. `memmove` aligns the stores of longer
/// ones.
inline constexpr std::int64_t chunked_row_bytes = 512;

/// Work is cut into about so many items where it can be, whatever the number of threads.
inline constexpr std::int64_t ample_items = 64;

/// With fewer panels than this, or pieces of them, a machine's cores may be left idle.
inline constexpr std::int64_t enough_items = 16;

/// With so many points for each cell, a piece spends little on clearing and merging its state.
inline constexpr std::int64_t cheap_piece_points = 8;

/// A lone thread keeps a state of so many times `max_tile_bytes` rather than sort the points, if
/// that is at most so many bytes for each of them.
inline constexpr std::int64_t lone_tile_factor = 4;
inline constexpr std::int64_t lone_tile_bytes_per_point = 32;

/// Rows of up to so many elements are summed by loops of a fixed length.
inline constexpr int narrow_row = 4;

/// So many points are sampled, and one bucket with a twelfth of them makes the indices skewed.
inline constexpr int skew_samples = 256;
inline constexpr int skewed_share = 12;

/// Rows up to this size travel with their cells into the buckets. Fetched later, each would cost a
/// cache line.
inline constexpr std::int64_t carried_row_bytes = 16;

/// A `float` sum first counts the terms of each target if an index moves at least `counted_slice`
/// elements, or if there are over `counted_targets_per_point` targets for each point. Counting then
/// costs less than accumulating in `double`.
inline constexpr std::int64_t counted_slice = 16;
inline constexpr std::int64_t counted_targets_per_point = 4;

/// At most so many points share a counter on average, and at most so many threads count, each in a
/// table of its own.
inline constexpr std::int64_t points_per_counter = 8;
inline constexpr std::int64_t max_counting_threads = 16;

/// A sum takes at most so many columns at a time, and reads across short sums rather than along.
inline constexpr std::int64_t sum_strip = 256;
inline constexpr std::int64_t short_sum = 64;

/// The strip of a copy whose operands disagree on the fastest axis.
inline constexpr std::int64_t transposed_strip = 32;

/// The rows that such a copy moves together: a cache line of floats from each column.
inline constexpr std::int64_t transposed_rows = 16;

/// So much of a column-major mask is packed at a time, for several rows to share each cache line.
inline constexpr std::int64_t transposed_mask_bytes = 16 << 10;

/// The choices that tests force. Those of sizes may change the grouping of sums.
struct Tuning {
  /// A thread is started for so many elements, about 10 microseconds of work.
  std::int64_t elements_per_thread = 16 << 10;

  /// Short lines share a panel until it has so many elements, which pay for setting it up.
  std::int64_t panel_elements = 4 << 10;

  /// The state of a tile should stay in a core's second-level cache. A panel that cannot be cut
  /// further may take the second size, which still costs less than sorting its points.
  std::int64_t tile_bytes = 256 << 10;
  std::int64_t max_tile_bytes = 1 << 20;

  /// The narrowest strips of a panel: of lines, whose indices are wide too, and of slices. Up to
  /// four times as many lines are taken while they fit, as each row of a strip costs a TLB miss.
  std::int64_t line_strip = 16;
  std::int64_t slice_strip_bytes = 1024;

  /// Wider strips of lines leave the first-level cache, and too few rows in a block to prefetch.
  std::int64_t max_line_strip = 256;

  /// The least elements in a piece of a tile's points, of a sum, or of a mask.
  std::int64_t piece_elements = 16 << 10;

  /// The points that are sorted at a time; they stay in the second-level cache meanwhile. More are
  /// taken if a bucket would get less than a segment of them. With a power of two, all segments
  /// would be written through the same few cache sets.
  std::int64_t chunk_points = 17 << 10;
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

}  // namespace kograd::impl::host_scatter
