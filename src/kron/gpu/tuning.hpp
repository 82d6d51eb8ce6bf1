/// \file
/// The constants of the GPU kernels and their plans, measured on an H100. None depends on the
/// device's size, so neither do the bits of a sum.
#pragma once

#include "kron/blocks.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

inline constexpr int max_team_size = 256;

/// Elements of a strip that one thread of the forward pass writes.
inline constexpr int items_per_thread = 4;

/// Strips for which it loads before it stores.
constexpr int strips_in_flight(const int number_bytes) { return 16 / number_bytes; }

/// Held elements in one thread of the gradient. With the second number, for factors such as 2 x 2
/// and 3 x 3, over 60% of the slots are in use at any size from 4.
constexpr int many_items(const int number_bytes) { return number_bytes == 16 ? 4 : 8; }
constexpr int few_items(const int number_bytes) { return number_bytes == 16 ? 3 : 5; }

/// Streamed elements in one of its turns: 128 bytes of loads, which fit 128 registers.
constexpr int streamed_per_iteration(const int number_bytes, const int items) {
  return 128 / (number_bytes * items);
}

/// The threads of a fold, and the loads that each has in flight.
inline constexpr int max_fold_team_size = 512;
inline constexpr int fold_batch = 8;

/// The workspace of a gradient is at most the larger of these.
inline constexpr std::int64_t free_workspace_bytes = 1'000'000;
inline constexpr std::int64_t out_grad_per_workspace = 50;

/// Tests change these to reach every path with small tensors.
struct Tuning {
  /// The forward pass gives a team the bytes of this many strips of floats, if that leaves
  /// `wanted_teams`. Where strips start inside a sector, longer-lived teams are slower: 3 x 3 by
  /// 5461 x 5461 takes 0.52 ms with 18 strips, 0.65 ms with 32 and 0.81 ms with 72.
  int strips_per_team = 32;
  int unaligned_strips_per_team = 16;
  std::int64_t wanted_teams = 2048;

  /// A line up to this size stays in the L2 cache until it is needed again.
  std::int64_t max_band_bytes = 4 << 20;

  Hold hold = Hold::cheaper;

  /// Costs of a way to hold a factor, in cache lines touched by a warp's load: of starting and
  /// ending a block, to be shared among the streamed elements; and of an idle slot per busy one.
  /// With these a 3 x 3 factor on the left is held and a 5 x 5 one streamed, each 10% the faster.
  int block_cost = 24;
  int idle_item_cost = 4;

  /// A thread adds at most this many terms in a row, which bounds the rounding error.
  int max_serial_terms = 128;

  /// Blocks shrink until there are this many warps, so that the last wave is a small share.
  std::int64_t wanted_warps = 16384;
  int min_iterations = 2;

  /// Partial sums that one thread folds, if its team has the threads.
  int parts_per_thread = 16;
};

}  // namespace kograd::impl::kron::gpu
