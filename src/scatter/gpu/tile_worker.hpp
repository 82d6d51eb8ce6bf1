/// \file
/// What a thread does in a tile: brings entries to the cells of their targets in scratch, in order,
/// and takes the targets' results from there.
#pragma once

#include "primitives/atomic.hpp"
#include "scatter/gpu/peers.hpp"
#include "scatter/gpu/tile_plan.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

/// A thread's items of one batch of a Sweep.
class SweepCursor {
 public:
  struct Places {
    std::int64_t first;
    const std::int64_t (&steps)[batch_length];

    KOGRAD_FUNCTION std::int64_t operator[](const int k) const { return first + steps[k]; }
  };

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
  KOGRAD_FUNCTION Places places(const Offsets<3>& of_tile, const int operand) const {
    return {of_tile[operand] + line * sweep_.lines.run_stride(operand) +
                item * sweep_.item_strides[operand],
            sweep_.steps[operand]};
  }

  int line;
  std::int64_t item;
  unsigned valid = (1U << batch_length) - 1;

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
    unsigned inside;  ///< Those that hit this tile.
    int cells[batch_length];
    Number values[batch_length];
  };

  KOGRAD_FUNCTION TileWorker(const Team& team, const TilePlan& plan, const Rule& rule,
                             const Tile& tile)
      : team_(team), plan_(plan), rule_(rule), tile_(tile) {}

  KOGRAD_FUNCTION int batch() const { return team_.size() * batch_length; }

  KOGRAD_FUNCTION void clear() const {
    for (int cell = team_.rank(); cell < plan_.cells(); cell += team_.size()) {
      cells()[cell].total = rule_.identity();
      if constexpr (needs<Rule> == Needs::other_values) {
        cells()[cell].ways[1] = rule_.identity();
      }
    }
    const auto words = static_cast<int>(plan_.scratch_bytes - plan_.marks_offset) / 4;
    for (int word = team_.rank(); word < words; word += team_.size()) {
      counts()[word] = 0;
    }
    team_.barrier();
  }

  KOGRAD_FUNCTION void store_totals(const std::int64_t piece) const {
    for (int cell = team_.rank(); cell < plan_.cells(); cell += team_.size()) {
      const std::int64_t place = piece * plan_.cells() + cell;
      reinterpret_cast<Total*>(plan_.piece_totals)[place] = cells()[cell].total;
      plan_.piece_counts[place] = count_of(cell);
    }
  }

  KOGRAD_FUNCTION void load_totals(const std::int64_t piece) const {
    for (int cell = team_.rank(); cell < plan_.cells(); cell += team_.size()) {
      const std::int64_t place = piece * plan_.cells() + cell;
      cells()[cell].total = reinterpret_cast<const Total*>(plan_.piece_totals)[place];
      if constexpr (needs<Rule> != Needs::places) {
        if (plan_.counts_hits) {
          counts()[cell] = plan_.piece_counts[place];
        } else {
          flags()[cell] = plan_.piece_counts[place] != 0 ? 1 : 0;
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
    std::int64_t slots[batch_length];
    load_slots(slots, plan_.index, at.places(of_tile, at_index), at.valid, plan_.slot_count,
               plan_.tensors.guard);
    entries.inside = at.valid;
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      entries.cells[k] = static_cast<int>(slots[k]) & (plan_.part_slots - 1);
    }
    if (plan_.parts.value() > 1 && plan_.list_starts == nullptr) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        entries.inside &= slots[k] - entries.cells[k] == tile_.first_slot ? ~0U : ~(1U << k);
      }
    }
    if (plan_.group_bits > 0) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        entries.cells[k] = (entries.cells[k] << plan_.slots.item_shift) |
                           ((at.line + plan_.entries.line_steps[k]) << plan_.slots.line_shift);
      }
    }
  }

  /// Combines the entries of batch `number` with their cells. Under Needs::places the team must
  /// then meet at a barrier.
  KOGRAD_FUNCTION void add(const Entries& entries, const std::int64_t number) const {
    if constexpr (needs<Rule> == Needs::places) {
      const std::uint32_t first = first_place(number);
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(entries.inside, k)) {
          std::uint32_t* const total = &cells()[entries.cells[k]].total;
          if (rule_.reduce == Reduce::assign) {
            fetch_max(total, first + plan_.entries.item_steps[k]);
          } else {
            fetch_add(total, 1);
          }
        }
      }
    } else {
      add_in_turns(entries);
    }
  }

  /// For each entry, the product of what its cell holds and of the batch's other entries that hit
  /// it. Leaves the cells multiplied by all of them.
  KOGRAD_FUNCTION void find_others(const Entries& entries, Total (&others)[batch_length]) const {
    std::uint32_t peers[batch_length];
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      peers[k] = peers_of(entries, k);
      others[k] = rule_.identity();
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
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(wanted, k)) {
          const int mine = cell + k * Warp::width;
          numbers[k] = reduce_at_target(rule_, tensors.include_self, numbers[k], cells()[mine].total,
                                        count_of(mine));
        }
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
        const std::uint32_t count = has(wanted, k) ? count_of(mine) : 0;
        if (count != 0) {
          const auto verdict = rule_.judge(cells()[mine].total, count, selves[k], shares[k], shares[k]);
          cells()[mine].verdict = verdict;
        }
      }
      if (writes && tensors.out) {
        store_or_add(shares, tensors.out, at.places(of_tile, at_out), wanted);
      }
    });
    team_.barrier();
  }

  /// Writes the gradients of the entries of batch `number`. `facts(k)` is what the rule wants to
  /// know of one.
  template <class Facts>
  KOGRAD_FUNCTION void share(const Entries& entries, const std::int64_t number,
                             const Facts& facts) const {
    Number shares[batch_length] = {};
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      if (has(entries.inside, k)) {
        shares[k] = rule_.share(cells()[entries.cells[k]].verdict, facts(k));
      }
    }
    with_places(entry_cursor(number), plan_.entries.lines(tile_.first_line), at_result,
                [&](const auto& places) {
                  store_or_add(shares, plan_.tensors.result, places, entries.inside);
                });
  }

  /// Of this thread's first entry of a batch, counted from 1.
  KOGRAD_FUNCTION std::uint32_t first_place(const std::int64_t number) const {
    return static_cast<std::uint32_t>(tile_.first_entry + 1 +
                                      plan_.entries.item(number + place_in_batch(team_)));
  }

 private:
  KOGRAD_FUNCTION Cell<Rule>* cells() const {
    return reinterpret_cast<Cell<Rule>*>(team_.scratch());
  }
  KOGRAD_FUNCTION std::uint8_t* flags() const {
    return reinterpret_cast<std::uint8_t*>(team_.scratch() + plan_.marks_offset);
  }
  KOGRAD_FUNCTION std::uint32_t* counts() const {
    return reinterpret_cast<std::uint32_t*>(team_.scratch() + plan_.marks_offset);
  }

  /// 0 if no entry hits the cell, and exact under mean.
  KOGRAD_FUNCTION std::uint32_t count_of(const int cell) const {
    if constexpr (needs<Rule> == Needs::places) {
      return cells()[cell].total;
    } else {
      return may_count<Rule> && plan_.counts_hits ? counts()[cell] : flags()[cell];
    }
  }

  KOGRAD_FUNCTION int turn() const {
    return (warp_of(team_) >> plan_.turn_shift) & (plan_.turns - 1);
  }

  KOGRAD_FUNCTION SweepCursor entry_cursor(const std::int64_t number) const {
    return {plan_.entries, tile_, number + place_in_batch(team_), tile_.first_entry, tile_.entry_end};
  }

  template <class Visit>
  KOGRAD_FUNCTION void with_places(const SweepCursor& at, const Offsets<3>& of_tile,
                                   const int operand, const Visit& visit) const {
    if constexpr (is_for_gradient<Rule> && needs<Rule> != Needs::other_values) {
      if (plan_.ordinals) {
        std::uint32_t ordinals[batch_length];
        load_as<std::uint32_t>(ordinals, plan_.ordinals.bytes, at.places(of_tile, at_index), at.valid);
        visit(Scaled<std::uint32_t>{ordinals, plan_.ordinal_strides[operand]});
        return;
      }
    }
    visit(at.places(of_tile, operand));
  }

  /// The lanes whose entry `k` has the cell of this lane's; none if that is not inside.
  KOGRAD_FUNCTION std::uint32_t peers_of(const Entries& entries, const int k) const {
    const bool is_inside = has(entries.inside, k);
    const std::uint32_t peers =
        Warp::match(entries.cells[k] >> plan_.slots.item_shift, plan_.match_bits) &
        Warp::ballot(is_inside) &
        (plan_.lanes_of_first_line << (lane_of(team_) & plan_.line_bits_of_lane));
    return is_inside ? peers : 0;
  }

  KOGRAD_FUNCTION void add_in_turns(const Entries& entries) const {
    Total totals[batch_length] = {};
    unsigned leads = 0;
    if (Warp::ballot(entries.inside != 0) != 0) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const std::uint32_t peers = peers_of(entries, k);
        totals[k] = rule_.lift(entries.values[k]);
        if constexpr (needs<Rule> != Needs::last_value) {
          totals[k] = fold_chain<Warp>(rule_, totals[k], highest_bit(peers & lanes_before(team_)));
        }
        leads |= peers >> lane_of(team_) == 1 ? 1U << k : 0;
        if (may_count<Rule> && plan_.counts_hits && has(leads, k)) {
          fetch_add(&counts()[entries.cells[k]], popcount(peers));
        }
      }
    }
    const bool flags_hits = !(may_count<Rule> && plan_.counts_hits);
    take_turn(team_, plan_.turns, turn(), [&] {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        if (has(leads, k)) {
          Total& total = cells()[entries.cells[k]].total;
          total = rule_.combine(total, totals[k]);
          if (flags_hits) {
            flags()[entries.cells[k]] = 1;
          }
        }
        Warp::sync();
      }
    });
  }

  /// Multiplies each of `others` by the entries that hit its cell before it does, with what the cell
  /// held; or, `Backwards`, by those after it.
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
        Total& total = cells()[is_inside ? entries.cells[k] : 0].ways[Backwards ? 1 : 0];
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
    for (int cell = place_in_batch(team_); cell < plan_.cells(); cell += batch()) {
      const SweepCursor at(plan_.slots, tile_, cell, tile_.first_slot,
                           std::int64_t{tile_.first_slot} + tile_.slots);
      unsigned wanted = at.valid;
      if (plan_.tensors.hits_only) {
        KOGRAD_UNROLL
        for (int k = 0; k < batch_length; ++k) {
          wanted &= has(wanted, k) && count_of(cell + k * Warp::width) != 0 ? ~0U : ~(1U << k);
        }
      }
      visit(at, of_tile, cell, wanted);
    }
  }

  const Team& team_;
  const TilePlan& plan_;
  const Rule& rule_;
  const Tile& tile_;
};

}  // namespace kograd::impl::gpu
