/// \file
/// Folds the partial sums of both gradients in one launch.
#pragma once

#include "kron/gpu/plan.hpp"
#include "primitives/team.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kronecker::gpu {

template <class F>
struct Fold {
  using Total = typename F::Total;

  static constexpr int max_threads = max_fold_team_size;
  static constexpr int min_teams = 1;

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
    const std::int64_t parts = step < side.walk.size ? side.parts : 0;
    const int gap = team.size() >> width_bits;

    constexpr int depth = 8;
    Total total{};
    for (std::int64_t part = rank >> width_bits; part < parts; part += depth * gap) {
      typename F::Partial partials[depth] = {};
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (part + i * gap < parts) {
          partials[i] = side.partial<F>(workspace, step, part + i * gap);
        }
      }
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        total = plus(total, convert<Total>(partials[i]));
      }
    }

    auto* const totals = reinterpret_cast<Total*>(team.scratch());
    for (int half = team.size() / 2; half >= width; half /= 2) {
      if (rank >= half && rank < 2 * half) {
        totals[rank] = total;
      }
      team.barrier();
      if (rank < half) {
        total = plus(total, totals[rank + half]);
      }
    }
    if (rank < width && step < side.walk.size) {
      side.target<F>()(side.walk(step)[in_gradient], convert<typename F::Number>(total));
    }
  }
};

}  // namespace kograd::impl::kronecker::gpu
