/// \file
/// The launch parameters of the GPU kernels of `kron` and `kron_grad`. This is host code that needs
/// no Kokkos.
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

/// A team of the fold takes `2^width_bits` elements, and its threads share their partial sums.
struct FoldParams {
  int width_bits;
  std::int64_t teams;
};

struct GradientParams {
  Blocks blocks;
  int team_size;

  /// A group of `2^group_bits` lanes shares a held segment, and each lane has at most `items` of
  /// its elements.
  int group_bits;
  int items;

  int fold_team_size;
  FoldParams held_fold;
  FoldParams streamed_fold;
};

GradientParams gradient_params(const Problem& problem, const Device& device,
                               const Tuning& tuning = {});

}  // namespace kograd::impl::kron::gpu
