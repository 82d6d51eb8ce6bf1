/// \file
/// The GPU kernel for Folds: a segmented reduce over the partial sums of each entry. One launch
/// serves all the Folds of a step.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/steps.hpp"
#include "kron/gpu/reduce_partials.hpp"

#include <cstdint>

namespace kograd::impl::kron::apply::gpu {

/// A team takes `2^width_bits` entries of one fold, and its threads share the partial sums of each.
template <class Number>
struct FoldPartials {
  static constexpr int max_threads = max_team_size;
  static constexpr int registers = 128;

  Fold folds[max_gradient_factors];
  std::int64_t teams_per_fold;
  int width_bits;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const int width = 1 << width_bits;
    const Fold& fold = folds[team.number() / teams_per_fold];
    const std::int64_t entry = team.number() % teams_per_fold * width + (team.rank() & (width - 1));
    const bool is_inside = entry < fold.entries.size;
    const auto sum = kron::gpu::reduce_partials<Wide<Number>, parts_per_thread>(
        team, width_bits, is_inside ? fold.count : 0, [&](const std::int64_t part) {
          return static_cast<const Number*>(fold.parts)[part * fold.pitch + entry];
        });
    if (is_inside && team.rank() < width) {
      store_sum<Number>(fold, entry, sum);
    }
  }
};

}  // namespace kograd::impl::kron::apply::gpu
