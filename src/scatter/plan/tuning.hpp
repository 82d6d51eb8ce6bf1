/// \file
/// Every threshold of ScatterPlan, with its reason.
#pragma once

#include <cstdint>

namespace kograd::impl::scatter::plan {

/// The pairs of neighbouring points that are sampled to judge an order of the targets.
inline constexpr int order_samples = 1024;

/// Targets are clustered by groups of points, of 2 to these powers. The first is 32 bytes of
/// `float`, and the second, which is tried if that fails, 32 bytes of `double`.
inline constexpr int cluster_group_bits[] = {3, 2};

/// Each round widens the clusters by a layer. After three, the corners of a hexahedron lie in two
/// clusters on average.
inline constexpr int cluster_rounds = 3;

/// The most points that a target looks at to find its cluster, which bounds the cost of a long
/// segment.
inline constexpr std::int64_t cluster_points = 32;

/// A target that is visited out of order misses the cache twice: in `x` and in `out`.
inline constexpr double misses_per_target = 2;

/// With fewer far pairs than this, no further order is tried.
inline constexpr double good_far_share = 0.4;

/// Points count as scattered if more than this fraction of the pairs is far apart, and if there are
/// more points than the second number for each near target (2 MB of `float`). Reading the values by
/// target then misses the cache most of the time.
inline constexpr double scattered_far_share = 0.5;
inline constexpr std::int64_t cached_points_per_near_target = 64;

/// With no more chunks than this, the cache holds enough of the values to do without staging them.
inline constexpr std::int64_t max_unstaged_chunks = 8;

/// The starts of every so many segments are found first, and the others are searched between them.
inline constexpr std::int64_t search_stride = 64;

/// A piece has 2 to this power points, or pieces of the level below, which a GPU thread reduces in
/// a few microseconds. Of all the numbers here, only this one changes the bits of a result.
inline constexpr int max_piece_bits = 6;

/// The choices that tests force.
struct Tuning {
  int piece_bits = max_piece_bits;

  /// Targets up to this far apart in the order of work share cache lines of their points.
  std::int64_t near_targets = 1 << 13;

  bool has_wide_numbers = false;  ///< Forces numbers of 64 bits where 32 would do.

  /// A GPU stages scattered values in chunks of 2 to this power, of which a few fit its cache.
  int chunk_bits = 20;
};

}  // namespace kograd::impl::scatter::plan
