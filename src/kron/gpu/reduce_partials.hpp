/// \file
/// The partial sums of some elements, added up by a team in a fixed order.
#pragma once

#include "kron/format.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

/// The team takes `2^width_bits` elements, and a thread has the one that its rank gives modulo
/// that. `partial(part)` reads one of that element's `parts`, `Batch` at a time. The first threads
/// get the totals. Needs a Total of scratch for each thread.
template <class Total, int Batch, class Team, class Read>
KOGRAD_FUNCTION Total reduce_partials(const Team& team, const int width_bits,
                                      const std::int64_t parts, const Read& partial) {
  const int rank = team.rank();
  const int gap = team.size() >> width_bits;
  Total total{};
  KOGRAD_NO_UNROLL
  for (std::int64_t part = rank >> width_bits; part < parts; part += Batch * gap) {
    decltype(partial(part)) partials[Batch] = {};
    KOGRAD_UNROLL
    for (int i = 0; i < Batch; ++i) {
      if (part + i * gap < parts) {
        partials[i] = partial(part + i * gap);
      }
    }
    KOGRAD_UNROLL
    for (int i = 0; i < Batch; ++i) {
      total = plus(total, convert<Total>(partials[i]));
    }
  }

  auto* const totals = reinterpret_cast<Total*>(team.scratch());
  for (int half = team.size() / 2; half >= 1 << width_bits; half /= 2) {
    if (rank >= half && rank < 2 * half) {
      totals[rank] = total;
    }
    team.barrier();
    if (rank < half) {
      total = plus(total, totals[rank + half]);
    }
  }
  return total;
}

}  // namespace kograd::impl::kron::gpu
