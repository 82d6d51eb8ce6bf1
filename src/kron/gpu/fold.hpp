/// \file
/// The second kernel of `kron_grad` on a GPU: a segmented reduce over the partial sums of each
/// element. One launch serves both gradients. Its first teams take the held factor, and the rest
/// the streamed one.
#pragma once

#include "kron/gpu/params.hpp"
#include "kron/gpu/reduce_partials.hpp"
#include "primitives/team.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::gpu {

template <class F>
struct FoldPartials {
  using Total = typename F::Total;

  static constexpr int max_threads = max_fold_team_size;
  static constexpr int registers = 128;

  BlockedFactor factors[2];
  FoldParams params[2];
  std::byte* workspace;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    if (team.number() < params[0].teams) {
      fold(team, factors[0], params[0].width_bits, team.number());
    } else {
      fold(team, factors[1], params[1].width_bits, team.number() - params[0].teams);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void fold(const Team& team, const BlockedFactor& factor,
                                        const int width_bits, const std::int64_t number) const {
    const int rank = team.rank();
    const int width = 1 << width_bits;
    const std::int64_t step = number * width + (rank & (width - 1));
    const std::int64_t parts = step < factor.indexer.size ? factor.parts : 0;
    const Total total = reduce_partials<Total, fold_batch>(
        team, width_bits, parts,
        [&](const std::int64_t part) { return factor.partial<F>(workspace, step, part); });
    if (rank < width && step < factor.indexer.size) {
      factor.writer<F>()(factor.indexer(step)[in_gradient], convert<typename F::Number>(total));
    }
  }
};

}  // namespace kograd::impl::kron::gpu
