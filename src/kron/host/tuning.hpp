/// \file
/// The constants of the CPU kernels, measured on an AMD EPYC.
#pragma once

#include "kron/blocks.hpp"

#include <cstdint>

namespace kograd::impl::kronecker::host {

/// A strip of the forward pass, which stays in the L1 cache beside its table of runs.
inline constexpr int max_strip_length = 1024;

/// The segments of a block. They keep a chain of float additions to 256 terms, and the partial
/// sums under 2% of `out_grad`, for 16-bit floats too.
inline constexpr int max_held_length = 1024;
inline constexpr int max_streamed_length = 256;

/// Streamed elements that share the loads and stores of the held sums.
inline constexpr int streamed_together = 4;

/// Shorter runs are gathered through a table of offsets, as their ends would cost more.
inline constexpr int min_vector_run = 8;

/// The hardware stops at the end of a page, and loses track where several runs are read together.
inline constexpr int prefetch_bytes = 4096;

/// Elements whose partial sums are folded together.
inline constexpr int fold_width = 64;

/// Tests change these to reach every path with small tensors.
struct Tuning {
  /// About 10 microseconds of work.
  std::int64_t elements_per_thread = 1 << 15;

  /// A tensor up to this size stays in the caches. A larger `out` is written past them.
  std::int64_t cached_bytes = 8 << 20;

  int strip_length = max_strip_length;
  int strips_per_task = 16;

  Hold hold = Hold::cheaper;
  int held_length = max_held_length;
  int streamed_length = max_streamed_length;
};

}  // namespace kograd::impl::kronecker::host
