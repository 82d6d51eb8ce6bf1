/// \file
/// Every threshold of ScatterPlan, with its reason.
#pragma once

#include <cstdint>

namespace kograd::impl::planned {

/// So many pairs of points are sampled to judge an order of the targets.
inline constexpr int order_samples = 1024;

/// Targets are clustered by groups of 2^this points: 32 bytes of `float`, and failing that of
/// `double`.
inline constexpr int cluster_group_bits[] = {3, 2};

/// Each round widens the clusters by a layer. After three, the corners of a hexahedron lie in two
/// clusters on average.
inline constexpr int cluster_rounds = 3;

/// A target looks at so many of its points for its cluster, so that a long run costs no more.
inline constexpr std::int64_t cluster_points = 32;

/// Out of order, a target misses the cache twice: in `x` and in `out`.
inline constexpr double misses_per_target = 2;

/// With fewer far pairs than this, no further order is tried.
inline constexpr double good_far_share = 0.4;

/// With more far pairs than this, and more points than so many for each near target (2 MB of
/// `float`), reading the values by target misses the cache most of the time.
inline constexpr double scattered_far_share = 0.5;
inline constexpr std::int64_t cached_points_per_near_target = 64;

/// One thread that streams such points is faster than so many that read them by target.
inline constexpr int max_threads_beside_stream = 2;

/// With no more chunks than this, the cache holds enough of the values to do without staging them.
inline constexpr std::int64_t max_unstaged_chunks = 8;

/// The starts of so many runs are searched between two that are known.
inline constexpr std::int64_t search_stride = 64;

/// The counts of a pass of the host's sort stay in the first-level cache.
inline constexpr int host_digit_bits = 11;

/// A host thread takes up to so many adjacent elements of a slice together, in vectors. Below the
/// other two numbers it takes them one by one, or for a sum up to three at a time.
inline constexpr int host_strip = 256;
inline constexpr int min_host_strip = 3;
inline constexpr int min_host_strip_of_sums = 10;

/// A host thread is started for so many elements, and takes this many at a time.
inline constexpr std::int64_t host_task_elements = 16 << 10;

/// Adjacent elements that it takes one by one are taken for so many items, which stay in the cache.
inline constexpr std::int64_t host_cached_items = 32;

/// It asks this far ahead for the strips of points, and for the targets of items.
inline constexpr std::int64_t host_strip_bytes_ahead = 6 << 10;
inline constexpr std::int64_t host_items_ahead = 8;

/// A piece has 2^this points, or pieces of the level below: a GPU thread folds it in a few
/// microseconds. Of all these numbers it alone bears on the bits of a result.
inline constexpr int max_piece_bits = 6;

/// The choices that tests force.
struct Tuning {
  int piece_bits = max_piece_bits;

  /// Targets up to this far apart in the order of work share cache lines of their points.
  std::int64_t near_targets = 1 << 13;

  bool has_wide_numbers = false;  ///< Even where 32 bits would do.

  /// A GPU stages scattered values in chunks of 2^this, of which a few fit its cache.
  int chunk_bits = 20;
};

}  // namespace kograd::impl::planned
