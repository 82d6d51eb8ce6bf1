/// \file
/// Reads the entries of a tile, and writes their gradients. A batch is named by the number at which
/// it starts.
#pragma once

#include "scatter/gpu/tile_work.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// A thread's entries of one batch.
template <class Rule>
struct Entries {
  unsigned inside;          ///< Those that hit this tile.
  int cells[batch_length];  ///< The others have some cell too.
  typename Rule::Number values[batch_length];
};

template <class Rule, class Team>
KOGRAD_FUNCTION TileCursor entry_cursor(const TileWork<Rule, Team>& work,
                                        const std::int64_t batch) {
  return {work.params.entries, work.tile, batch + place_in_batch(work.team), work.tile.first_entry,
          work.tile.entry_end};
}

/// Of entry `k` among those of its line, or of all lists; counted from 1.
template <class Rule, class Team>
KOGRAD_FUNCTION std::uint32_t place_of_entry(const TileWork<Rule, Team>& work,
                                             const std::int64_t batch, const int k) {
  const TileIndexer& sweep = work.params.entries;
  return static_cast<std::uint32_t>(work.tile.first_entry + 1 +
                                    sweep.item(batch + place_in_batch(work.team))) +
         sweep.item_steps[k];
}

/// Calls `visit(places)` for `at_value` or `at_result`.
template <class Rule, class Team, class Visit>
KOGRAD_FUNCTION void with_entry_places(const TileWork<Rule, Team>& work, const TileCursor& at,
                                       const Offsets<3>& of_tile, const int operand,
                                       const Visit& visit) {
  if constexpr (is_for_gradient<Rule>) {
    if (work.params.ordinals[operand] != nullptr) {
      std::uint32_t ordinals[batch_length];
      load_as<std::uint32_t>(ordinals, work.params.ordinals[operand], at.places(of_tile, at_index),
                             at.valid);
      visit(Scaled<std::uint32_t>{ordinals, work.params.ordinal_strides[operand]});
      return;
    }
  }
  visit(at.places(of_tile, operand));
}

template <class Rule, class Team>
KOGRAD_FUNCTION void load_entries(const TileWork<Rule, Team>& work, const std::int64_t batch,
                                  Entries<Rule>& entries) {
  const TileParams& params = work.params;
  const TileCursor at = entry_cursor(work, batch);
  const Offsets<3> of_tile = params.entries.lines(work.tile.first_line);
  if constexpr (needs<Rule> != Needs::positions) {
    with_entry_places(work, at, of_tile, at_value, [&](const auto& places) {
      load(entries.values, params.tensors.value, places, at.valid);
    });
  }
  entries.inside = at.valid;
  if (params.list_starts != nullptr) {
    load_as<std::int32_t>(entries.cells, params.index.bytes, at.places(of_tile, at_index),
                          at.valid);
    KOGRAD_UNROLL
    for (int& cell : entries.cells) {
      cell &= params.cells - 1;
    }
    return;
  }
  std::int64_t slots[batch_length];
  load_slots(slots, params.index, at.places(of_tile, at_index), at.valid, params.slot_count,
             params.tensors.guard);
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    entries.cells[k] = static_cast<int>(slots[k]);
  }
  if (params.parts.value() > 1) {
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const auto slot = static_cast<unsigned>(entries.cells[k] - work.tile.first_slot);
      const bool is_inside = slot < static_cast<unsigned>(work.tile.slots);
      entries.inside &= is_inside ? ~0U : ~(1U << k);
      entries.cells[k] = is_inside ? static_cast<int>(slot) : 0;
    }
  }
  if (params.group_bits > 0) {
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const int line = (at.line + params.entries.line_steps[k]) & ((1 << params.group_bits) - 1);
      entries.cells[k] =
          (entries.cells[k] << params.slots.item_shift) | (line << params.slots.line_shift);
    }
  }
}

/// Writes `share_of(k, target_grad of its cell)` as the gradient of each entry `k`.
template <class Rule, class Team, class ShareOf>
KOGRAD_FUNCTION void write_entry_grads(const TileWork<Rule, Team>& work, const std::int64_t batch,
                                       const Entries<Rule>& entries, const ShareOf& share_of) {
  typename Rule::Number shares[batch_length];
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    shares[k] = share_of(k, work.cells()[entries.cells[k]].target_grad);
  }
  with_entry_places(work, entry_cursor(work, batch),
                    work.params.entries.lines(work.tile.first_line), at_result,
                    [&](const auto& places) {
                      store_or_add(shares, work.params.tensors.result, places, entries.inside);
                    });
}

}  // namespace kograd::impl::scatter::gpu
