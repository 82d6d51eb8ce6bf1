/// \file
/// A thread's view of a tile: the cells of its targets in scratch, and the batches of its items.
#pragma once

#include "primitives/fill.hpp"
#include "primitives/peers.hpp"
#include "scatter/gpu/tile_params.hpp"
#include "scatter/rules/shared_portable_sum.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// A thread's items of one batch of a TileIndexer.
class TileCursor {
 public:
  KOGRAD_FUNCTION TileCursor(const TileIndexer& sweep, const Tile& tile, const std::int64_t number,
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
  const TileIndexer& sweep_;
};

/// What all steps of the work on a tile share.
template <class Rule, class Team>
struct TileWork {
  using Total = typename Rule::Total;

  const Team& team;
  const TileParams& params;
  const Rule& rule;
  const Tile& tile;
  std::byte* scratch;

  KOGRAD_FUNCTION int batch() const { return team.size() * batch_length; }

  /// The number at which the last batch of the entries starts.
  KOGRAD_FUNCTION std::int64_t last_batch() const {
    return (tile.end - 1) & -std::int64_t{batch()};
  }

  KOGRAD_FUNCTION Cell<Rule>* cells() const { return reinterpret_cast<Cell<Rule>*>(scratch); }
  KOGRAD_FUNCTION std::uint8_t* flags() const {
    return reinterpret_cast<std::uint8_t*>(scratch + params.flags_offset);
  }
  KOGRAD_FUNCTION std::uint32_t* counts() const {
    return reinterpret_cast<std::uint32_t*>(scratch + params.counts_offset);
  }

  KOGRAD_FUNCTION bool counts_hits() const {
    return is_mean_rule<Rule> || (needs<Rule> == Needs::digits && params.counts_hits);
  }

  /// 0 if no entry hits the cell; for the gradient of a mean, how many do.
  KOGRAD_FUNCTION std::uint32_t hits_of(const int cell) const {
    if constexpr (needs<Rule> == Needs::positions) {
      return cells()[cell].total;
    } else if constexpr (needs<Rule> == Needs::order_keys) {
      return cells()[cell].total.ties;
    } else if constexpr (needs<Rule> == Needs::digits) {
      return SharedPortableSum::is_empty(cells()[cell].total) ? 0 : 1;
    } else {
      return flags()[cell];
    }
  }

  /// Ends with a barrier.
  KOGRAD_FUNCTION void clear() const {
    KOGRAD_NO_UNROLL
    for (int first = place_in_batch(team); first < params.padded_cells; first += batch()) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        Cell<Rule>& cell = cells()[first + k * Team::Warp::width];
        cell.total = rule.identity();
        if constexpr (needs<Rule> == Needs::other_values) {
          cell.ways[1] = rule.identity();
        }
      }
    }
    KOGRAD_NO_UNROLL
    for (auto offset = static_cast<int>(params.flags_offset + team.rank() * sizeof(WideWord));
         offset < params.scratch_bytes;
         offset += team.size() * static_cast<int>(sizeof(WideWord))) {
      *reinterpret_cast<WideWord*>(scratch + offset) = WideWord{};
    }
    team.barrier();
  }

  KOGRAD_FUNCTION void store_totals(const std::int64_t row) const {
    KOGRAD_NO_UNROLL
    for (int cell = team.rank(); cell < params.cells; cell += team.size()) {
      const std::int64_t place = row * params.cells + cell;
      reinterpret_cast<Total*>(params.piece_totals)[place] = cells()[cell].total;
      params.piece_counts[place] = counts_hits() ? counts()[cell] : hits_of(cell);
    }
  }

  /// Ends with a barrier.
  KOGRAD_FUNCTION void load_totals(const std::int64_t row) const {
    KOGRAD_NO_UNROLL
    for (int cell = team.rank(); cell < params.cells; cell += team.size()) {
      const std::int64_t place = row * params.cells + cell;
      cells()[cell].total = reinterpret_cast<const Total*>(params.piece_totals)[place];
      if constexpr (!is_unordered(needs<Rule>)) {
        flags()[cell] = params.piece_counts[place] != 0 ? 1 : 0;
      }
      if (counts_hits()) {
        counts()[cell] = params.piece_counts[place];
      }
    }
    team.barrier();
  }
};

}  // namespace kograd::impl::scatter::gpu
