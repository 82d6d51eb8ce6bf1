/// \file
/// The tuning constants of the CPU engine of `kron_apply`. Tests shrink those in Tuning to reach
/// every path with small tensors.
#pragma once

#include <cstdint>

namespace kograd::impl::kron::apply::host {

/// The shortest side of a factor that goes to a BLAS. OpenBLAS is a third faster than the blocked
/// GEMM, except in calls that are too small to keep it busy.
inline constexpr std::int64_t blas_min_side = 64;

/// The fewest multiplications in one call of the BLAS, for the same reason.
inline constexpr std::int64_t blas_min_work = std::int64_t{1} << 21;

/// The number of rows that are packed for all columns before the next rows. Rows that are far apart
/// may share a set of the L1 cache, which has eight ways.
inline constexpr std::int64_t distant_rows = 8;

/// How many bytes ahead each contiguous column of a panel is prefetched.
inline constexpr std::int64_t prefetch_bytes = 256;

/// If the lines of a fibre are a multiple of this many bytes apart, they share a few sets of the L1
/// cache. The fibre is then copied to a dense buffer before it is multiplied.
inline constexpr std::int64_t crowded_pitch_bytes = 1024;

/// The longest fibre, in elements, that is copied in this way.
inline constexpr int max_copied_depth = 64;

/// The shortest run along the depth of a product, in elements, that fills a vector when it is
/// packed.
inline constexpr std::int64_t min_depth_run = 4;

/// The most terms in each lane of a running sum of a factor's gradient. After that it is added to a
/// `double`, which bounds the rounding error.
inline constexpr std::int64_t max_contracted_terms = 128;

/// The most blocks of the depth in a running sum of a GEMM. After that it is carried into a second
/// sum by Kahan's summation.
inline constexpr std::int64_t max_plain_blocks = 16;

/// The number of entries whose partial sums one task folds.
inline constexpr int fold_width = 256;

struct Tuning {
  /// The longest side of a fused factor. A longer one would push the lines that it acts on out of
  /// the L1 cache.
  std::int64_t max_fused_side = 64;

  /// The longest side of a factor whose gradient is fused. For a longer one, a GEMM is faster.
  std::int64_t max_gradient_side = 48;

  /// A tile takes as many panels as fit this many bytes, and at least one. A pass alternates
  /// between two tiles, which should stay in the L2 cache.
  std::int64_t tile_bytes = 64 << 10;

  /// Factors are fused only while the smallest possible tile fits this many bytes.
  std::int64_t max_tile_bytes = 256 << 10;

  /// Panels larger than `tile_bytes` pay only if there are at least this many, enough for many
  /// threads.
  std::int64_t min_large_panels = 32;

  /// Where columns lie side by side, a tile takes at least this many cache lines from each row.
  std::int64_t min_run_panels = 4;

  /// The most rows, columns and steps of the depth in one block of a GEMM. With this depth, one
  /// packed panel of `b` stays in the L1 cache.
  std::int64_t block_rows = 256;
  std::int64_t block_columns = 128;
  std::int64_t block_depth = 256;

  /// The largest `a`, in bytes, that is packed once for all tasks if several blocks of columns need
  /// it.
  std::int64_t max_shared_bytes = 4 << 20;

  /// The most parts into which a sum with few results is cut, whatever the number of threads.
  std::int64_t max_parts = 64;

  /// The fewest steps of the depth in one such part of a GEMM.
  std::int64_t min_part_depth = 512;

  /// The ChunkLimits, in bytes. Both are what a shared L3 cache holds.
  std::int64_t workspace_bytes = 32 << 20;
  std::int64_t cached_bytes = 8 << 20;

  /// The fewest multiplications that justify waking another thread.
  std::int64_t work_per_thread = 1 << 18;
};

}  // namespace kograd::impl::kron::apply::host
