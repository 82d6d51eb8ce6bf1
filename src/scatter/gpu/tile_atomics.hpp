/// \file
/// Reduces entries into shared memory by integer atomics, in one round or two, for a rule that
/// `is_unordered`. The team must meet at a barrier after each round.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/tile_entries.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// Calls `visit(k, Total of its cell)`.
template <class Rule, class Team, class Visit>
KOGRAD_FUNCTION void for_each_inside(const TileWork<Rule, Team>& work, const Entries<Rule>& entries,
                                     const Visit& visit) {
  const auto visit_those = [&](const unsigned inside) {
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(inside, k)) {
        visit(k, work.cells()[entries.cells[k]].total);
      }
    }
  };
  if (needs<Rule> != Needs::digits && entries.inside == all_valid) {
    visit_those(all_valid);
  } else if (entries.inside != 0) {
    visit_those(entries.inside);
  }
}

/// Finds the last position, the number of entries, the greatest order key or the highest bin.
template <class Rule, class Team>
KOGRAD_FUNCTION void add_first_round(const TileWork<Rule, Team>& work,
                                     [[maybe_unused]] const std::int64_t batch,
                                     const Entries<Rule>& entries) {
  using Total = typename Rule::Total;
  if constexpr (needs<Rule> == Needs::order_keys) {
    for_each_inside(work, entries, [&](const int k, Total& total) {
      fetch_max(&total.best, work.rule.order_key(entries.values[k]));
    });
  } else if constexpr (needs<Rule> == Needs::digits) {
    for_each_inside(work, entries, [&](const int k, Total& total) {
      SharedPortableSum::make_room(total, entries.values[k]);
      if (work.counts_hits()) {
        fetch_add(&work.counts()[entries.cells[k]], 1);
      }
    });
  } else if (work.rule.reduce == Reduce::assign) {
    for_each_inside(work, entries, [&](const int k, Total& total) {
      fetch_max(&total, place_of_entry(work, batch, k));
    });
  } else {
    for_each_inside(work, entries, [&](int /*k*/, Total& total) { fetch_add(&total, 1); });
  }
}

/// Counts the entries with the greatest order key, or adds the digits.
template <class Rule, class Team>
KOGRAD_FUNCTION void add_second_round(const TileWork<Rule, Team>& work,
                                      const Entries<Rule>& entries) {
  using Total = typename Rule::Total;
  if constexpr (needs<Rule> == Needs::order_keys) {
    for_each_inside(work, entries, [&](const int k, Total& total) {
      if (total.best == work.rule.order_key(entries.values[k])) {
        fetch_add(&total.ties, 1);
      }
    });
  } else {
    for_each_inside(work, entries, [&](const int k, Total& total) {
      SharedPortableSum::add(total, entries.values[k]);
    });
  }
}

}  // namespace kograd::impl::scatter::gpu
