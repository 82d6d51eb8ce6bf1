/// \file
/// The constants of the CPU kernels, measured on an AMD EPYC and an Intel Xeon.
#pragma once

#include "kron/blocks.hpp"

#include <cstdint>

namespace kograd::impl::kron::host {

/// A strip of the forward pass stays in the L1 cache, beside its table of patches.
constexpr int max_strip_length(const int element_bytes) { return 8192 / max(element_bytes, 4); }

/// A streamed strip is put together within one page. On an EPYC, a store across two pages waits for
/// all that is being streamed, which doubles the time.
inline constexpr int page_bytes = 4096;

/// Computing a short strip overlaps with streaming the last out: 512 floats are 20% faster than
/// 1024.
constexpr int streamed_strip_length(const int element_bytes) {
  return min(2048 / min(element_bytes, 4), page_bytes / element_bytes);
}

/// The segments of a block. They keep a chain of float additions to about 256 terms, and the
/// partial sums under 2% of `out_grad`, for 16-bit floats too.
inline constexpr int max_held_bytes = 4096;
inline constexpr int max_streamed_length = 256;

/// Streamed elements that share the loads and stores of the held sums.
inline constexpr int streamed_together = 4;

/// The lanes of a streamed sum, with any instruction set. AVX2 is wide enough to wait for memory.
inline constexpr int sum_bytes = 32;

/// Shorter runs are gathered through a table of offsets. No sum has more lanes.
inline constexpr int min_vector_run = 8;

/// A factor with fewer elements is not gathered if the other is larger.
inline constexpr int min_gathered_size = 64;

/// Beside a streamed factor of up to this size, the held one and its gradient are prefetched too.
inline constexpr int max_tiny_size = 16;

/// The hardware stops at the end of a page, and loses track where several runs are read together.
inline constexpr int prefetch_bytes = 4096;

/// Rows that are summed together come from distant parts of their block, if those are this long: a
/// Xeon core reads four streams up to 60% faster than one. Shorter ones defeat the prefetches.
inline constexpr int min_stream_bytes = 16 << 10;

/// Elements whose partial sums are folded together.
inline constexpr int fold_width = 64;

/// A fast L3 cache takes so many times `cached_bytes` of an `out`. On an EPYC with 32 MB of it, 16
/// MB are written in half the time that streaming takes.
inline constexpr int fast_cache_factor = 3;

/// Tests change these to reach every path with small tensors.
struct Tuning {
  /// About 10 microseconds of work.
  std::int64_t elements_per_thread = 1 << 15;

  /// An `out` that is larger than a share of the L3 cache, and than the L2 caches of the threads,
  /// is written past the caches, which halves the time on one core.
  std::int64_t cached_bytes = 8 << 20;
  std::int64_t cached_bytes_per_thread = 2 << 20;

  /// A line up to this size stays in the L2 cache until it is needed again.
  std::int64_t max_band_bytes = 256 << 10;

  int strip_length = max_strip_length(1);
  std::int64_t elements_per_task = 8192;

  Hold hold = Hold::cheaper;
  int held_bytes = max_held_bytes;
  int streamed_length = max_streamed_length;
};

}  // namespace kograd::impl::kron::host
