/// \file
/// The constants of the CPU engine. Tests shrink them to reach every path with small tensors.
#pragma once

#include <cstdint>

namespace kograd::impl::kron_apply::host {

/// OpenBLAS is a third faster than the blocked product, but for calls too small to keep it busy.
inline constexpr std::int64_t blas_min_side = 64;
inline constexpr std::int64_t blas_min_work = std::int64_t{1} << 21;

struct Tuning {
  /// A factor with a longer side would push the lines that it acts on out of the L1 cache.
  std::int64_t max_fused_side = 64;

  /// A pass alternates between two tiles, which should stay in the L2 cache. They take as many
  /// strips as fit the first size, and at least one, which may reach the second.
  std::int64_t tile_bytes = 64 << 10;
  std::int64_t max_tile_bytes = 256 << 10;

  /// Strips larger than a tile are worth it only if there are enough of them for many threads.
  std::int64_t min_large_strips = 32;

  /// Where columns lie side by side, a tile takes at least this many cache lines from each row.
  std::int64_t min_run_strips = 4;

  /// A block of a matrix product. The packed `b` of one strip stays in the L1 cache.
  std::int64_t block_rows = 128;
  std::int64_t block_columns = 256;
  std::int64_t block_depth = 128;

  /// Sums with few results are cut into up to this many parts, whatever the number of threads.
  std::int64_t max_parts = 64;
  std::int64_t min_part_depth = 512;

  /// Both are what a shared L3 cache holds.
  std::int64_t workspace_bytes = 32 << 20;
  std::int64_t cached_bytes = 8 << 20;

  /// Multiplications that repay waking a thread.
  std::int64_t work_per_thread = 1 << 18;
};

}  // namespace kograd::impl::kron_apply::host
