/// \file
/// Folds the partial sums of both gradients in one launch.
#pragma once

#include "kron/gpu/plan.hpp"
#include "kron/gpu/sum_parts.hpp"
#include "primitives/team.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::gpu {

template <class F>
struct Fold {
  using Total = typename F::Total;

  static constexpr int max_threads = max_fold_team_size;
  static constexpr int registers = 128;

  Side sides[2];
  FoldPlan plans[2];
  std::byte* workspace;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (team.number() < plans[0].teams) {
      fold(team, sides[0], plans[0].width_bits, team.number());
    } else {
      fold(team, sides[1], plans[1].width_bits, team.number() - plans[0].teams);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void fold(const Team& team, const Side& side, const int width_bits,
                                        const std::int64_t number) const {
    const int rank = team.rank();
    const int width = 1 << width_bits;
    const std::int64_t step = number * width + (rank & (width - 1));
    const std::int64_t parts = step < side.indexer.size ? side.parts : 0;
    const Total total = sum_parts<Total, fold_batch>(
        team, width_bits, parts,
        [&](const std::int64_t part) { return side.partial<F>(workspace, step, part); });
    if (rank < width && step < side.indexer.size) {
      side.target<F>()(side.indexer(step)[in_gradient], convert<typename F::Number>(total));
    }
  }
};

}  // namespace kograd::impl::kron::gpu
