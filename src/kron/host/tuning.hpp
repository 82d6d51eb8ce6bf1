/// \file
/// The tuning constants of the CPU kernels of `kron` and `kron_grad`, measured on an AMD EPYC and
/// an Intel Xeon.
#pragma once

#include "kron/blocks.hpp"

#include <cstdint>

namespace kograd::impl::kron::host {

/// The most elements in a strip of the forward pass, so that it stays in the L1 cache beside its
/// table of tiles.
constexpr int max_strip_length(const int element_bytes) { return 8192 / max(element_bytes, 4); }

/// The buffer for non-temporal stores lies within one page of this many bytes. On an EPYC, a store
/// across two pages waits for all non-temporal stores in flight, which doubles the time.
inline constexpr int page_bytes = 4096;

/// The most elements in a strip that is written with non-temporal stores. Computing a short strip
/// overlaps with the stores of the one before: 512 floats are 20% faster than 1024.
constexpr int streamed_strip_length(const int element_bytes) {
  return min(2048 / min(element_bytes, 4), page_bytes / element_bytes);
}

/// The most bytes in a held segment. This limit and the next keep a chain of `float` additions to
/// about 256 terms, and the partial sums under 2% of `out_grad`, even for 16-bit floats.
inline constexpr int max_held_bytes = 4096;

/// The most elements in a streamed segment.
inline constexpr int max_streamed_length = 256;

/// The number of rows that are summed together, so that they share the loads and stores of the held
/// sums.
inline constexpr int streamed_together = 4;

/// The bytes of lanes in the sum of a streamed element, on every instruction set. AVX2 is already
/// wide enough that the loop waits for memory.
inline constexpr int sum_bytes = 32;

/// The shortest run, in elements, that is loaded as vectors; shorter ones are gathered through a
/// table of offsets. No sum has more lanes than this.
inline constexpr int min_vector_run = 8;

/// The fewest elements for which a gathered factor is held when the other factor is larger.
inline constexpr int min_gathered_size = 64;

/// If a streamed segment has at most this many elements, the held factor and its gradient are
/// prefetched as well as `out_grad`.
inline constexpr int max_tiny_size = 16;

/// How many bytes ahead `out_grad` is prefetched. The hardware's prefetcher stops at the end of a
/// page, and loses track where several runs are read together.
inline constexpr int prefetch_bytes = 4096;

/// Rows that are summed together come from distant parts of their block if each part has at least
/// this many bytes. A Xeon core reads four streams up to 60% faster than one, but shorter streams
/// defeat the prefetches.
inline constexpr int min_stream_bytes = 16 << 10;

/// The number of elements whose partial sums one task folds.
inline constexpr int fold_width = 64;

/// A processor with a fast L3 cache multiplies `cached_bytes` by this. An EPYC with 32 MB of L3
/// writes 16 MB in half the time that non-temporal stores take.
inline constexpr int fast_cache_factor = 3;

/// Tests change these to reach every path with small tensors.
struct Tuning {
  /// The fewest elements of `out` that justify another thread: about 10 microseconds of work.
  std::int64_t elements_per_thread = 1 << 15;

  /// The bytes of `out` that a share of the L3 cache can hold. An `out` that exceeds this and the
  /// next limit is written with non-temporal stores, which halves the time on one core.
  std::int64_t cached_bytes = 8 << 20;

  /// The bytes of `out` that the L2 cache of each thread can hold.
  std::int64_t cached_bytes_per_thread = 2 << 20;

  /// The largest band of strips, in bytes, that stays in the L2 cache until it is needed again.
  std::int64_t max_band_bytes = 256 << 10;

  /// A further limit on the elements of a strip.
  int strip_length = max_strip_length(1);

  /// A task of the forward pass takes enough strips to have this many elements.
  std::int64_t elements_per_task = 8192;

  Hold hold = Hold::cheaper;
  int held_bytes = max_held_bytes;
  int streamed_length = max_streamed_length;
};

}  // namespace kograd::impl::kron::host
