/// \file
/// What a thread does in a tile: brings entries to the cells of their targets in scratch, in order,
/// and takes the targets' results from there.
#pragma once

#include "primitives/atomic.hpp"
#include "primitives/fill.hpp"
#include "scatter/gpu/peers.hpp"
#include "scatter/gpu/tile_plan.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

/// A thread's items of one batch of a Sweep.
class SweepCursor {
 public:
  KOGRAD_FUNCTION SweepCursor(const Sweep& sweep, const Tile& tile, const std::int64_t number,
                              const std::int64_t first_item, const std::int64_t item_end)
      : line(sweep.line(number)), item(first_item + sweep.item(number)), sweep_(sweep) {
    const int lines = tile.lines - line;
    const auto items = static_cast<int>(clamp<std::int64_t>(item_end - item, 0, INT32_MAX));
    constexpr int last = batch_length - 1;
    if (sweep.line_steps[last] >= lines || sweep.item_steps[last] >= items) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        valid &= sweep.line_steps[k] < lines && sweep.item_steps[k] < items ? ~0U : ~(1U << k);
      }
    }
  }

  /// `of_tile` are the offsets of the tile's first line.
  KOGRAD_FUNCTION Stepped places(const Offsets<3>& of_tile, const int operand) const {
    return {of_tile[operand] + line * sweep_.lines.run_stride(operand) +
                item * sweep_.item_strides[operand],
            sweep_.steps[operand]};
  }

  int line;
  std::int64_t item;
  unsigned valid = all_valid;

 private:
  const Sweep& sweep_;
};

template <class Rule, class Team>
class TileWorker {
 public:
  using Number = typename Rule::Number;
  using Total = typename Rule::Total;
  using Warp = typename Team::Warp;

  /// A thread's entries of one batch.
  struct Entries {
    unsigned inside;          ///< Those that hit this tile.
    int cells[batch_length];  ///< The others have some cell too.
    Number values[batch_length];
  };

  KOGRAD_FUNCTION TileWorker(const Team& team, const TilePlan& plan, const Rule& rule,
                             const Tile& tile)
      : team_(team), plan_(plan), rule_(rule), tile_(tile), scratch_(team.pinned_scratch()) {}

  KOGRAD_FUNCTION int batch() const { return team_.size() * batch_length; }

  KOGRAD_FUNCTION void clear() const {
    KOGRAD_NO_UNROLL
    for (int first = place_in_batch(team_); first < plan_.padded_cells; first += batch()) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        Cell<Rule>& cell = cells()[first + k * Warp::width];
        cell.total = rule_.identity();
        if constexpr (needs<Rule> == Needs::other_values) {
          cell.ways[1] = rule_.identity();
        }
      }
    }
    KOGRAD_NO_UNROLL
    for (auto offset = static_cast<int>(plan_.flags_offset + team_.rank() * sizeof(WideWord));
         offset < plan_.scratch_bytes;
         offset += team_.size() * static_cast<int>(sizeof(WideWord))) {
      *reinterpret_cast<WideWord*>(scratch_ + offset) = WideWord{};
    }
    team_.barrier();
  }

  KOGRAD_FUNCTION void store_totals(const std::int64_t piece) const {
    KOGRAD_NO_UNROLL
    for (int cell = team_.rank(); cell < plan_.cells; cell += team_.size()) {
      const std::int64_t place = piece * plan_.cells + cell;
      reinterpret_cast<Total*>(plan_.piece_totals)[place] = cells()[cell].total;
      plan_.piece_counts[place] = counts_hits() ? counts()[cell] : hits_of(cell);
    }
  }

  KOGRAD_FUNCTION void load_totals(const std::int64_t piece) const {
    KOGRAD_NO_UNROLL
    for (int cell = team_.rank(); cell < plan_.cells; cell += team_.size()) {
      const std::int64_t place = piece * plan_.cells + cell;
      cells()[cell].total = reinterpret_cast<const Total*>(plan_.piece_totals)[place];
      if constexpr (!is_unordered(needs<Rule>)) {
        flags()[cell] = plan_.piece_counts[place] != 0 ? 1 : 0;
        if (plan_.counts_hits) {
          counts()[cell] = plan_.piece_counts[place];
        }
      }
    }
    team_.barrier();
  }

  KOGRAD_FUNCTION void load_entries(Entries& entries, const std::int64_t number) const {
    const SweepCursor at = entry_cursor(number);
    const Offsets<3> of_tile = plan_.entries.lines(tile_.first_line);
    if constexpr (needs<Rule> != Needs::places) {
      with_places(at, of_tile, at_value, [&](const auto& places) {
        load(entries.values, plan_.tensors.value, places, at.valid);
      });
    }
    entries.inside = at.valid;
    if (plan_.list_starts != nullptr) {
      load_as<std::int32_t>(entries.cells, plan_.index.bytes, at.places(of_tile, at_index),
                            at.valid);
      KOGRAD_UNROLL
      for (int& cell : entries.cells) {
        cell &= plan_.cells - 1;
      }
      return;
    }
    std::int64_t slots[batch_length];
    load_slots(slots, plan_.index, at.places(of_tile, at_index), at.valid, plan_.slot_count,
               plan_.tensors.guard);
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      entries.cells[k] = static_cast<int>(slots[k]);
    }
    if (plan_.parts.value() > 1) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const auto slot = static_cast<unsigned>(entries.cells[k] - tile_.first_slot);
        const bool is_inside = slot < static_cast<unsigned>(tile_.slots);
        entries.inside &= is_inside ? ~0U : ~(1U << k);
        entries.cells[k] = is_inside ? static_cast<int>(slot) : 0;
      }
    }
    if (plan_.group_bits > 0) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const int line = (at.line + plan_.entries.line_steps[k]) & ((1 << plan_.group_bits) - 1);
        entries.cells[k] =
            (entries.cells[k] << plan_.slots.item_shift) | (line << plan_.slots.line_shift);
      }
    }
  }

  /// Combines the entries of batch `number` with their cells. Under a rule that `is_unordered` the
  /// team must then meet at a barrier; under Needs::ranks, the ties are still to be counted.
  KOGRAD_FUNCTION void add(const Entries& entries,
                           [[maybe_unused]] const std::int64_t number) const {
    if constexpr (needs<Rule> == Needs::places) {
      const std::uint32_t first = first_place(number);
      if (rule_.reduce == Reduce::assign) {
        for_each_inside(entries, [&](const int k, Cell<Rule>& cell) {
          fetch_max(&cell.total, first + plan_.entries.item_steps[k]);
        });
      } else {
        for_each_inside(entries, [&](int /*k*/, Cell<Rule>& cell) { fetch_add(&cell.total, 1); });
      }
    } else if constexpr (needs<Rule> == Needs::ranks) {
      for_each_inside(entries, [&](const int k, Cell<Rule>& cell) {
        fetch_max(&cell.total.best, rule_.rank_of(entries.values[k]));
      });
    } else {
      add_in_turns(entries);
    }
  }

  KOGRAD_FUNCTION void count_ties(const Entries& entries) const {
    for_each_inside(entries, [&](const int k, Cell<Rule>& cell) {
      if (cell.total.best == rule_.rank_of(entries.values[k])) {
        fetch_add(&cell.total.ties, 1);
      }
    });
  }

  /// For each entry, the product of what its cell holds and of the batch's other entries that hit
  /// it. Leaves the cells multiplied by all of them.
  KOGRAD_FUNCTION void find_others(const Entries& entries, Total (&others)[batch_length]) const {
    std::uint32_t peers[batch_length];
    find_peers_of(entries, peers);
    KOGRAD_UNROLL
    for (Total& total : others) {
      total = rule_.identity();
    }
    multiply_in_turns<false>(entries, peers, others);
    multiply_in_turns<true>(entries, peers, others);
  }

  /// Writes the targets of a scatter.
  KOGRAD_FUNCTION void reduce_targets() const {
    const Tensors& tensors = plan_.tensors;
    for_each_target_batch([&](const SweepCursor& at, const Offsets<3>& of_tile, const int cell,
                              const unsigned wanted) {
      Number numbers[batch_length];
      load(numbers, tensors.x, at.places(of_tile, at_x),
           tensors.hits_only && !tensors.include_self ? 0 : wanted);
      const auto reduce = [&](const Rule& rule, const auto* const hits) {
        KOGRAD_UNROLL
        for (int k = 0; k < batch_length; ++k) {
          const int mine = cell + k * Warp::width;
          numbers[k] = reduce_at_target(rule, tensors.include_self, numbers[k], cells()[mine].total,
                                        hits[mine]);
        }
      };
      if (counts_hits()) {
        reduce(rule_, counts());
      } else {
        reduce(may_count<Rule> ? Rule() : rule_, flags());  // A sum that is known to be no mean.
      }
      store(numbers, tensors.out, at.places(of_tile, at_out), wanted);
    });
  }

  /// Replaces the totals by verdicts, and perhaps writes x_grad. Ends with a barrier.
  KOGRAD_FUNCTION void judge_targets(const bool writes) const {
    const Tensors& tensors = plan_.tensors;
    for_each_target_batch([&](const SweepCursor& at, const Offsets<3>& of_tile, const int cell,
                              const unsigned wanted) {
      Number shares[batch_length];
      load(shares, tensors.out_grad, at.places(of_tile, at_out_grad), wanted);
      Number selves[batch_length] = {};
      if constexpr (needs<Rule> != Needs::places) {
        load(selves, tensors.x, at.places(of_tile, at_x), tensors.include_self ? wanted : 0);
      }
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const int mine = cell + k * Warp::width;
        const std::uint32_t count = hits_of(mine);
        Number share;
        const auto verdict =
            rule_.judge(cells()[mine].total, max(count, 1U), selves[k], shares[k], share);
        cells()[mine].verdict = verdict;
        shares[k] = count != 0 ? share : shares[k];
      }
      if (writes && tensors.out) {
        store_or_add(shares, tensors.out, at.places(of_tile, at_out), wanted);
      }
    });
    team_.barrier();
  }

  /// Writes the gradients of the entries of batch `number`. `others` are for a product.
  KOGRAD_FUNCTION void share(const Entries& entries, const std::int64_t number,
                             [[maybe_unused]] const Total* const others = nullptr) const {
    Number shares[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const auto verdict = cells()[entries.cells[k]].verdict;
      if constexpr (needs<Rule> == Needs::places) {
        shares[k] = rule_.share(verdict, first_place(number) + plan_.entries.item_steps[k]);
      } else if constexpr (needs<Rule> == Needs::ranks) {
        shares[k] = rule_.share(verdict, rule_.rank_of(entries.values[k]));
      } else {
        shares[k] = rule_.share(verdict, others[k]);
      }
    }
    with_places(entry_cursor(number), plan_.entries.lines(tile_.first_line), at_result,
                [&](const auto& places) {
                  store_or_add(shares, plan_.tensors.result, places, entries.inside);
                });
  }

 private:
  /// Of this thread's first entry of a batch, counted from 1.
  KOGRAD_FUNCTION std::uint32_t first_place(const std::int64_t number) const {
    return static_cast<std::uint32_t>(tile_.first_entry + 1 +
                                      plan_.entries.item(number + place_in_batch(team_)));
  }

  KOGRAD_FUNCTION Cell<Rule>* cells() const { return reinterpret_cast<Cell<Rule>*>(scratch_); }
  KOGRAD_FUNCTION std::uint8_t* flags() const {
    return reinterpret_cast<std::uint8_t*>(scratch_ + plan_.flags_offset);
  }
  KOGRAD_FUNCTION std::uint32_t* counts() const {
    return reinterpret_cast<std::uint32_t*>(scratch_ + plan_.counts_offset);
  }

  KOGRAD_FUNCTION bool counts_hits() const { return may_count<Rule> && plan_.counts_hits; }

  /// 0 if no entry hits the cell; for the gradient of a mean, how many do.
  KOGRAD_FUNCTION std::uint32_t hits_of(const int cell) const {
    if constexpr (needs<Rule> == Needs::places) {
      return cells()[cell].total;
    } else if constexpr (needs<Rule> == Needs::ranks) {
      return cells()[cell].total.ties;
    } else {
      return flags()[cell];
    }
  }

  template <class Visit>
  KOGRAD_FUNCTION void for_each_inside(const Entries& entries, const Visit& visit) const {
    const auto visit_those = [&](const unsigned inside) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(inside, k)) {
          visit(k, cells()[entries.cells[k]]);
        }
      }
    };
    if (entries.inside == all_valid) {
      visit_those(all_valid);
    } else if (entries.inside != 0) {
      visit_those(entries.inside);
    }
  }

  KOGRAD_FUNCTION int turn() const {
    return (warp_of(team_) >> plan_.turn_shift) & (plan_.turns - 1);
  }

  KOGRAD_FUNCTION SweepCursor entry_cursor(const std::int64_t number) const {
    return {plan_.entries, tile_, number + place_in_batch(team_), tile_.first_entry,
            tile_.entry_end};
  }

  template <class Visit>
  KOGRAD_FUNCTION void with_places(const SweepCursor& at, const Offsets<3>& of_tile,
                                   const int operand, const Visit& visit) const {
    if constexpr (is_for_gradient<Rule> && needs<Rule> != Needs::other_values) {
      if (plan_.ordinals[operand] != nullptr) {
        std::uint32_t ordinals[batch_length];
        load_as<std::uint32_t>(ordinals, plan_.ordinals[operand], at.places(of_tile, at_index),
                               at.valid);
        visit(Scaled<std::uint32_t>{ordinals, plan_.ordinal_strides[operand]});
        return;
      }
    }
    visit(at.places(of_tile, operand));
  }

  /// The lanes whose entries have the cells of this lane's.
  KOGRAD_FUNCTION void find_peers_of(const Entries& entries,
                                     std::uint32_t (&peers)[batch_length]) const {
    int slots[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      slots[k] = entries.cells[k] >> plan_.match_shift;
      pin(slots[k]);
    }
    find_peers<Warp>(peers, slots, plan_.match_bits, entries.inside,
                     plan_.lanes_of_first_line << (lane_of(team_) & plan_.line_bits_of_lane));
  }

  KOGRAD_FUNCTION void add_in_turns(const Entries& entries) const {
    Total totals[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      totals[k] = rule_.lift(entries.values[k]);
    }
    unsigned leads = 0;
    if (Warp::ballot(entries.inside != 0) != 0) {
      std::uint32_t peers[batch_length];
      find_peers_of(entries, peers);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if constexpr (needs<Rule> != Needs::last_value) {
          totals[k] =
              fold_chain<Warp>(rule_, totals[k], highest_bit(peers[k] & lanes_before(team_)));
        }
        leads |= is_last_of(team_, peers[k]) ? 1U << k : 0;
      }
      if (counts_hits()) {
        KOGRAD_UNROLL
        for (int k = 0; k < batch_length; ++k) {
          if (has(leads, k)) {
            fetch_add(&counts()[entries.cells[k]], popcount(peers[k]));
          }
        }
      }
    }
    take_turn(team_, plan_.turns, turn(), [&] {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(leads, k)) {
          Total& total = cells()[entries.cells[k]].total;
          total = rule_.combine(total, totals[k]);
          flags()[entries.cells[k]] = 1;
        }
        Warp::sync();
      }
    });
  }

  /// Multiplies each of `others` by the entries that hit its cell before it does, with what the
  /// cell held; or, `Backwards`, by those after it.
  template <bool Backwards>
  KOGRAD_FUNCTION void multiply_in_turns(const Entries& entries,
                                         const std::uint32_t (&peers)[batch_length],
                                         Total (&others)[batch_length]) const {
    Total ahead[batch_length];
    unsigned leads = 0;
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const std::uint32_t lanes = peers[k] & (Backwards ? lanes_after(team_) : lanes_before(team_));
      const int link = Backwards && lanes != 0 ? lowest_bit(lanes) : highest_bit(lanes);
      const Total total = shuffle_any<Warp>(
          fold_chain<Warp>(rule_, rule_.lift(entries.values[k]), link), link & (Warp::width - 1));
      ahead[k] = link < 0 ? rule_.identity() : total;
      leads |= (peers[k] & ~lanes) == 1U << lane_of(team_) ? 1U << k : 0;
    }
    take_turn(team_, plan_.turns, Backwards ? plan_.turns - 1 - turn() : turn(), [&] {
      KOGRAD_UNROLL
      for (int step = 0; step < batch_length; ++step) {
        const int k = Backwards ? batch_length - 1 - step : step;
        const bool is_inside = has(entries.inside, k);
        Total& total = cells()[entries.cells[k]].ways[Backwards ? 1 : 0];
        if (is_inside) {
          ahead[k] = rule_.combine(total, ahead[k]);
        }
        Warp::sync();
        if (has(leads, k)) {
          total = rule_.combine(ahead[k], rule_.lift(entries.values[k]));
          if constexpr (!Backwards) {
            flags()[entries.cells[k]] = 1;
          }
        }
        Warp::sync();
      }
    });
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      others[k] = rule_.combine(others[k], ahead[k]);
    }
  }

  /// Calls `visit(cursor, offsets of the tile, first cell, which targets to work on)`.
  template <class Visit>
  KOGRAD_FUNCTION void for_each_target_batch(const Visit& visit) const {
    const Offsets<3> of_tile = plan_.slots.lines(tile_.first_line);
    KOGRAD_NO_UNROLL
    for (int cell = place_in_batch(team_); cell < plan_.cells; cell += batch()) {
      const SweepCursor at(plan_.slots, tile_, cell, tile_.first_slot,
                           std::int64_t{tile_.first_slot} + tile_.slots);
      unsigned wanted = at.valid;
      if (plan_.tensors.hits_only) {
        KOGRAD_UNROLL
        for (int k = 0; k < batch_length; ++k) {
          wanted &= hits_of(cell + k * Warp::width) != 0 ? ~0U : ~(1U << k);
        }
      }
      visit(at, of_tile, cell, wanted);
    }
  }

  const Team& team_;
  const TilePlan& plan_;
  const Rule& rule_;
  const Tile& tile_;
  std::byte* scratch_;
};

}  // namespace kograd::impl::gpu
