/// \file
/// The tuning constants of the GPU kernels of `kron` and `kron_grad`, measured on an H100. None
/// depends on the size of the device, so the bits of a sum do not either.
#pragma once

#include "kron/blocks.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

/// The most threads in a team of the forward pass or of the gradient's blocks.
inline constexpr int max_team_size = 256;

/// The number of elements of each strip that one thread of the forward pass writes.
inline constexpr int items_per_thread = 4;

/// The number of strips whose factors such a thread loads before it stores their products.
constexpr int strips_in_flight(const int number_bytes) { return 16 / number_bytes; }

/// The number of held elements in one thread of the gradient.
constexpr int many_items(const int number_bytes) { return number_bytes == 16 ? 4 : 8; }

/// A smaller choice for that number, for factors such as 2 x 2 and 3 x 3. With both choices, over
/// 60% of the items are in use at any size from 4.
constexpr int few_items(const int number_bytes) { return number_bytes == 16 ? 3 : 5; }

/// The number of streamed elements that such a thread takes in one iteration. They make 128 bytes
/// of loads, which fit its 128 registers.
constexpr int streamed_per_iteration(const int number_bytes, const int items) {
  return 128 / (number_bytes * items);
}

/// The most threads in a team of the fold.
inline constexpr int max_fold_team_size = 512;

/// The number of loads that each thread of the fold has in flight.
inline constexpr int fold_batch = 8;

/// A gradient may always take this many bytes of workspace.
inline constexpr std::int64_t free_workspace_bytes = 1'000'000;

/// Beyond that, it may take one byte of workspace for this many bytes of `out_grad`.
inline constexpr std::int64_t out_grad_per_workspace = 50;

/// Tests change these to reach every path with small tensors.
struct Tuning {
  /// The most strips of `float` that one team of the forward pass writes. For other types, the
  /// number is scaled to give the same bytes.
  int strips_per_team = 32;

  /// The same limit where strips start inside a sector, which makes long-lived teams slower: 3 x 3
  /// by 5461 x 5461 takes 0.52 ms with 18 strips, 0.65 ms with 32 and 0.81 ms with 72.
  int unaligned_strips_per_team = 16;

  /// Teams get fewer strips where that is needed to make this many teams.
  std::int64_t wanted_teams = 2048;

  /// The largest band of strips, in bytes, that stays in the L2 cache until it is needed again.
  std::int64_t max_band_bytes = 4 << 20;

  Hold hold = Hold::cheaper;

  /// The cost of starting and ending a block, which its streamed elements share. The unit is a
  /// cache line that a warp's load touches.
  int block_cost = 24;

  /// The cost of one idle item for each busy one, in the same unit. With these two costs a 3 x 3
  /// factor on the left is held and a 5 x 5 one is streamed, and either choice is faster by 10%.
  int idle_item_cost = 4;

  /// The most terms that a thread adds one after the other. It bounds the rounding error.
  int max_serial_terms = 128;

  /// Blocks shrink until there are this many warps, so that the last, partly filled wave of teams
  /// is a small share of the time.
  std::int64_t wanted_warps = 16384;

  /// They shrink no further than to this many iterations for each warp.
  int min_iterations = 2;

  /// The number of partial sums that one thread of the fold adds, if its team has enough threads.
  int parts_per_thread = 16;
};

}  // namespace kograd::impl::kron::gpu
