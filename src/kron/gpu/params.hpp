/// \file
/// The shapes of the GPU launches. Host code, without Kokkos.
#pragma once

#include "kron/blocks.hpp"
#include "kron/gpu/tuning.hpp"
#include "kron/strips.hpp"
#include "primitives/device.hpp"

namespace kograd::impl::kron::gpu {

struct ProductParams {
  DType type;
  Strips strips;
  int team_size;
  int strips_per_team;
};

/// \pre problem.size() > 0
ProductParams product_params(const Problem& problem, const Device& device,
                             const Tuning& tuning = {});

/// A team folds the partial sums of `2^width_bits` elements, with all its threads.
struct FoldParams {
  int width_bits;
  std::int64_t teams;
};

struct GradientParams {
  Blocks blocks;
  int team_size;

  /// `2^group_bits` lanes share a held segment, with `items` elements each at most.
  int group_bits;
  int items;

  int fold_team_size;
  FoldParams held_fold;
  FoldParams streamed_fold;
};

GradientParams gradient_params(const Problem& problem, const Device& device,
                               const Tuning& tuning = {});

}  // namespace kograd::impl::kron::gpu
