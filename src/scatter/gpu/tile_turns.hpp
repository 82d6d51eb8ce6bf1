/// \file
/// Reduces entries into shared memory in their order, by the peers and turns of
/// primitives/peers.hpp.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/compensated_sum.hpp"
#include "scatter/gpu/tile_entries.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::scatter::gpu {

template <class Rule, class Team>
KOGRAD_FUNCTION int turn_of(const TileWork<Rule, Team>& work) {
  return (warp_of(work.team) >> work.params.turn_shift) & (work.params.turns - 1);
}

/// The lanes whose entries have the cells of this lane's.
template <class Rule, class Team>
KOGRAD_FUNCTION void find_entry_peers(const TileWork<Rule, Team>& work,
                                      const Entries<Rule>& entries,
                                      std::uint32_t (&peers)[batch_length]) {
  const TileParams& params = work.params;
  int slots[batch_length];
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    slots[k] = entries.cells[k] >> params.match_shift;
    pin(slots[k]);
  }
  find_peers<typename Team::Warp>(
      peers, slots, params.match_bits, entries.inside,
      params.lanes_of_first_line << (lane_of(work.team) & params.line_bits_of_lane));
}

/// Combines the entries with their cells. Ends with a barrier.
template <class Rule, class Team>
KOGRAD_FUNCTION void add_in_turns(const TileWork<Rule, Team>& work, const Entries<Rule>& entries) {
  using Total = typename Rule::Total;
  using Warp = typename Team::Warp;
  const Rule& rule = work.rule;
  Total totals[batch_length];
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    totals[k] = rule.lift(entries.values[k]);
  }
  unsigned leads = 0;
  if (Warp::ballot(entries.inside != 0) != 0) {
    std::uint32_t peers[batch_length];
    find_entry_peers(work, entries, peers);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if constexpr (needs<Rule> != Needs::last_value) {
        totals[k] =
            fold_chain<Warp>(rule, totals[k], highest_bit(peers[k] & lanes_before(work.team)));
      }
      leads |= is_last_of(work.team, peers[k]) ? 1U << k : 0;
    }
    if (work.counts_hits()) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(leads, k)) {
          fetch_add(&work.counts()[entries.cells[k]], popcount(peers[k]));
        }
      }
    }
  }
  take_turn(work.team, work.params.turns, turn_of(work), [&] {
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(leads, k)) {
        Total& total = work.cells()[entries.cells[k]].total;
        if constexpr (std::is_same_v<Rule, CompensatedSum>) {
          Rule::add(total, work.flags()[entries.cells[k]], totals[k]);
        } else {
          total = rule.combine(total, totals[k]);
          work.flags()[entries.cells[k]] = 1;
        }
      }
      Warp::sync();
    }
  });
}

}  // namespace kograd::impl::scatter::gpu
