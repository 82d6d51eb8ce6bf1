/// \file
/// A segmented reduce of partial sums by one team, in a fixed order. Each thread adds some partial
/// sums of one element in sequence, and the threads of an element then meet in a tree in shared
/// memory.
#pragma once

#include "kron/format.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

/// The team takes `2^width_bits` elements, and a thread works on the one whose number is its rank
/// modulo that. `partial(part)` reads one of the `parts` partial sums of that element; `Batch` such
/// loads are in flight together. The first `2^width_bits` threads return the totals. It needs one
/// Total of shared memory for each thread.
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
