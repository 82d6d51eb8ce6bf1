/// \file
/// The second step for tiles that are split into pieces.
#pragma once

#include "scatter/gpu/setup.hpp"
#include "scatter/gpu/tile_params.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// Combines the totals of a tile's pieces in order, and leaves the result in its first. For the
/// gradient of a product, each piece also gets the product of the other pieces.
template <class Rule>
struct MergePieces : KernelLimits<sizeof(typename Rule::Total) <= 8 ? 64 : 128, max_team_warps> {
  using Total = typename Rule::Total;

  struct Merged {
    LongChainTotal<Rule> total;
    std::uint32_t count;
  };

  TileParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.tensors.guard.halts()) {
      return;
    }
    const std::int64_t number = params.merge_teams_each.quotient(team.number());
    const Pieces pieces = params.pieces_to_merge(number);
    if (pieces.count == 0) {
      return;
    }
    const auto teams = static_cast<int>(params.merge_teams_each.value());
    const int across = 1 << params.merge_cell_bits;
    const int ranges = team.size() >> params.merge_cell_bits;
    const int range = team.rank() >> params.merge_cell_bits;
    const int length = ceil_div(static_cast<int>(pieces.count), ranges);
    auto* const of_ranges = reinterpret_cast<Merged*>(team.scratch());
    for (int first = static_cast<int>(team.number() - number * teams) * across;
         first < params.cells; first += teams * across) {
      const int cell = first + (team.rank() & (across - 1));
      const int end =
          cell < params.cells ? min((range + 1) * length, static_cast<int>(pieces.count)) : 0;
      Merged merged{rule.identity(), 0};
      KOGRAD_UNROLL_BY_8
      for (int piece = range * length; piece < end; ++piece) {
        append(merged, read(pieces[piece], cell));
      }
      of_ranges[team.rank()] = merged;
      team.barrier();
      if constexpr (needs<Rule> == Needs::other_values) {
        Merged outside{rule.identity(), 0};
        for (int other = 0; other < ranges; ++other) {
          if (other != range) {
            append(outside, of_ranges[team.rank() + (other - range) * across]);
          }
        }
        write_others(pieces, range * length, end, cell, outside);
      }
      if (range == 0 && cell < params.cells) {
        for (int later = 1; later < ranges; ++later) {
          append(merged, of_ranges[team.rank() + later * across]);
        }
        write(pieces.first, cell, merged);
      }
      team.barrier();
    }
  }

 private:
  KOGRAD_FUNCTION Merged read(const std::int64_t row, const int cell) const {
    const std::int64_t place = row * params.cells + cell;
    return {reinterpret_cast<const Total*>(params.piece_totals)[place], params.piece_counts[place]};
  }

  KOGRAD_FUNCTION void write(const std::int64_t row, const int cell, const Merged& merged) const {
    const std::int64_t place = row * params.cells + cell;
    reinterpret_cast<Total*>(params.piece_totals)[place] = static_cast<Total>(merged.total);
    params.piece_counts[place] = merged.count;
  }

  KOGRAD_FUNCTION void append(Merged& merged, const Merged& later) const {
    const auto total = for_long_chains(rule).combine(merged.total, later.total);
    merged = {later.count != 0 ? total : merged.total, merged.count + later.count};
  }

  /// For pieces `begin` to `end`. `before` starts as the product of all pieces outside them.
  KOGRAD_FUNCTION void write_others(const Pieces& pieces, const int begin, const int end,
                                    const int cell, Merged before) const {
    for (int piece = begin; piece < end; ++piece) {
      write(params.row_of_others(pieces[piece]), cell, before);
      append(before, read(pieces[piece], cell));
    }
    Merged after{rule.identity(), 0};
    for (int piece = end - 1; piece >= begin; --piece) {
      Merged others = read(params.row_of_others(pieces[piece]), cell);
      append(others, after);
      write(params.row_of_others(pieces[piece]), cell, others);
      append(after, read(pieces[piece], cell));
    }
  }
};

}  // namespace kograd::impl::scatter::gpu
