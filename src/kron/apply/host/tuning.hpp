/// \file
/// The constants of the CPU engine. Tests shrink them to reach every path with small tensors.
#pragma once

#include <cstdint>

namespace kograd::impl::kron::apply::host {

/// OpenBLAS is a third faster than the blocked product, but for calls too small to keep it busy.
inline constexpr std::int64_t blas_min_side = 64;
inline constexpr std::int64_t blas_min_work = std::int64_t{1} << 21;

/// Rows that are moved for all columns before the next. Where rows are far apart they may share a
/// set of the L1 cache, which has eight ways.
inline constexpr std::int64_t distant_rows = 8;

/// How far ahead each of the contiguous columns of a strip is prefetched.
inline constexpr std::int64_t prefetch_bytes = 256;

/// The lines of a fibre that are this far apart share a few sets of the L1 cache. Unless there are
/// more than the second number, they are copied before they meet the rows of a matrix.
inline constexpr std::int64_t crowded_pitch_bytes = 1024;
inline constexpr int max_copied_depth = 64;

/// Shorter runs of the depth of a product fill no vector when they are packed.
inline constexpr std::int64_t min_depth_run = 4;

/// A running sum of a factor's gradient takes so many terms in each lane, and then goes into a
/// `double`. One of a product takes so many blocks of the depth, and is then carried.
inline constexpr std::int64_t max_contracted_terms = 128;
inline constexpr std::int64_t max_plain_blocks = 16;

/// Entries whose partial sums are folded together.
inline constexpr int fold_width = 256;

struct Tuning {
  /// A factor with a longer side would push the lines that it acts on out of the L1 cache.
  std::int64_t max_fused_side = 64;

  /// The gradient of a larger factor is summed faster as a matrix product.
  std::int64_t max_gradient_side = 48;

  /// A pass alternates between two tiles, which should stay in the L2 cache. They take as many
  /// strips as fit the first size, and at least one, which may reach the second.
  std::int64_t tile_bytes = 64 << 10;
  std::int64_t max_tile_bytes = 256 << 10;

  /// Strips larger than a tile are worth it only if there are enough of them for many threads.
  std::int64_t min_large_panels = 32;

  /// Where columns lie side by side, a tile takes at least this many cache lines from each row.
  std::int64_t min_run_panels = 4;

  /// A block of a matrix product. The packed `b` of one strip stays in the L1 cache.
  std::int64_t block_rows = 256;
  std::int64_t block_columns = 128;
  std::int64_t block_depth = 256;

  /// An `a` up to this size is packed once for all blocks, if it meets several.
  std::int64_t max_shared_bytes = 4 << 20;

  /// Sums with few results are cut into up to this many parts, whatever the number of threads.
  std::int64_t max_parts = 64;
  std::int64_t min_part_depth = 512;

  /// Both are what a shared L3 cache holds.
  std::int64_t workspace_bytes = 32 << 20;
  std::int64_t cached_bytes = 8 << 20;

  /// Multiplications that repay waking a thread.
  std::int64_t work_per_thread = 1 << 18;
};

}  // namespace kograd::impl::kron::apply::host
