/// \file
/// The gradient of a product in tiles. The other factors of an entry are those before it and those
/// after it, so the entries take their turns once each way.
#pragma once

#include "scatter/gpu/setup.hpp"
#include "scatter/gpu/tile_targets.hpp"
#include "scatter/gpu/tile_turns.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// For each of a thread's entries, a byte with the lane of its nearest peer, or -1.
struct Links {
  std::uint64_t before, after;

  KOGRAD_FUNCTION int operator()(const bool is_after, const int k) const {
    return static_cast<std::int8_t>((is_after ? after : before) >> (8 * k));
  }
};

template <class Rule, class Team>
KOGRAD_FUNCTION Links find_links(const TileWork<Rule, Team>& work, const Entries<Rule>& entries) {
  static_assert(batch_length <= sizeof(Links::before));
  if (Team::Warp::ballot(entries.inside != 0) == 0) {
    return {UINT64_MAX, UINT64_MAX};
  }
  std::uint32_t peers[batch_length];
  find_entry_peers(work, entries, peers);
  Links links{0, 0};
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    const std::uint32_t after = peers[k] & lanes_after(work.team);
    const auto byte = [k](const int lane) {
      return static_cast<std::uint64_t>(lane & 0xff) << (8 * k);
    };
    links.before |= byte(highest_bit(peers[k] & lanes_before(work.team)));
    links.after |= byte(highest_bit(after & -after));
  }
  return links;
}

/// Multiplies `total_of(cell)` by the entries, forwards or `Backwards`. Each learns what that holds
/// just `ahead` of it. Ends with a barrier.
template <bool Backwards, class Rule, class Team, class TotalOf>
KOGRAD_FUNCTION void multiply_in_turns(const TileWork<Rule, Team>& work,
                                       const Entries<Rule>& entries, const Links& links,
                                       typename Rule::Total (&ahead)[batch_length],
                                       const TotalOf& total_of) {
  using Total = typename Rule::Total;
  using Warp = typename Team::Warp;
  const Team& team = work.team;
  const Rule& rule = work.rule;
  KOGRAD_UNROLL
  for (int k = 0; k < batch_length; ++k) {
    const int link = links(Backwards, k);
    const Total total = shuffle_any<Warp>(
        fold_chain<Warp>(rule, rule.lift(entries.values[k]), link), link & (Warp::width - 1));
    ahead[k] = link < 0 ? rule.identity() : total;
  }
  const int turns = work.params.turns;
  take_turn(team, turns, Backwards ? turns - 1 - turn_of(work) : turn_of(work), [&] {
    KOGRAD_UNROLL
    for (int step = 0; step < batch_length; ++step) {
      const int k = Backwards ? batch_length - 1 - step : step;
      Total& total = total_of(work.cells()[entries.cells[k]]);
      if (has(entries.inside, k)) {
        ahead[k] = rule.combine(total, ahead[k]);
      }
      Warp::sync();
      if (has(entries.inside, k) && links(!Backwards, k) < 0) {
        total = rule.combine(ahead[k], rule.lift(entries.values[k]));
        if constexpr (!Backwards) {
          work.flags()[entries.cells[k]] = 1;
        }
      }
      Warp::sync();
    }
  });
}

/// For lines whose entries are one batch.
template <class Rule>
struct ProductGradInOneBatch : KernelLimits<sizeof(Cell<Rule>) <= 8 ? 64 : 128, max_team_warps> {
  TileParams params;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    using Total = typename Rule::Total;
    if (params.tensors.guard.halts()) {
      return;
    }
    const Tile tile = params.tile(team.number());
    const TileWork<Rule, Team> work{team, params, rule, tile, team.pinned_scratch()};
    Entries<Rule> entries;
    load_entries(work, 0, entries);
    work.clear();
    const Links links = find_links(work, entries);
    Total others[batch_length];
    Total after[batch_length];
    multiply_in_turns<false>(work, entries, links, others,
                             [](Cell<Rule>& cell) -> Total& { return cell.total; });
    multiply_in_turns<true>(work, entries, links, after,
                            [](Cell<Rule>& cell) -> Total& { return cell.ways[1]; });
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      others[k] = rule.combine(others[k], after[k]);
    }
    grad_at_targets(work, true);
    if (params.tensors.result) {
      write_entry_grads(work, 0, entries, [&](const int k, const auto target_grad) {
        return rule.value_grad(target_grad, others[k]);
      });
    }
  }
};

/// Calls `visit(bytes, places)` with room for a Total for each entry, until it is shared.
template <class Rule, class Team, class Visit>
KOGRAD_FUNCTION void with_kept_totals(const TileWork<Rule, Team>& work, const std::int64_t batch,
                                      const Visit& visit) {
  const TileParams& params = work.params;
  if (params.kept_totals == nullptr) {
    visit(params.tensors.result.bytes,
          entry_cursor(work, batch).places(params.entries.lines(work.tile.first_line), at_result));
    return;
  }
  constexpr std::int64_t size = sizeof(typename Rule::Total);
  const std::int64_t first = work.tile.group * params.entry_numbers + work.tile.first_entry +
                             batch + place_in_batch(work.team);
  visit(params.kept_totals, Spaced{first * size, Team::Warp::width * size});
}

/// For any number. The way forwards keeps what it finds, and the way back starts from `x`. A piece
/// starts from the product of the other pieces.
template <class Rule>
struct ProductGradInTiles : KernelLimits<sizeof(Cell<Rule>) <= 8 ? 80 : 128, max_tile_warps> {
  using Total = typename Rule::Total;

  /// A thread's part of a batch.
  struct Factors {
    Entries<Rule> entries;
    Links links;
    Total before[batch_length];
  };

  TileParams params;
  Rule rule;
  TileStage stage;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (params.tensors.guard.halts()) {
      return;
    }
    const Tile tile = params.work_of(team.number(), stage);
    if (tile.lines == 0) {
      return;
    }
    const TileWork<Rule, Team> work{team, params, rule, tile, team.pinned_scratch()};
    work.clear();
    const bool is_last_stage = stage == TileStage::finish;
    if (tile.is_merged(stage)) {
      work.load_totals(is_last_stage ? tile.pieces.first : params.row_of_others(team.number()));
    }
    const bool shares = params.tensors.result && tile.writes_grads(stage);
    Factors factors{};
    if (!(tile.is_merged(stage) && is_last_stage)) {
      go_forwards(work, factors, shares);
    }
    if (stage == TileStage::total_pieces) {
      work.store_totals(team.number());
      return;
    }
    grad_at_targets(work, is_last_stage);
    if (shares) {
      go_back(work, factors);
    }
  }

 private:
  /// Leaves the last batch in `factors`.
  template <class Team>
  KOGRAD_FUNCTION void go_forwards(const TileWork<Rule, Team>& work, Factors& factors,
                                   const bool keeps) const {
    KOGRAD_NO_UNROLL
    for (std::int64_t batch = work.tile.begin; batch < work.tile.end; batch += work.batch()) {
      load_entries(work, batch, factors.entries);
      factors.links = find_links(work, factors.entries);
      multiply_in_turns<false>(work, factors.entries, factors.links, factors.before,
                               [](Cell<Rule>& cell) -> Total& { return cell.total; });
      if (keeps && batch != work.last_batch()) {
        with_kept_totals(work, batch, [&](std::byte* const bytes, const auto& places) {
          store_as<Total>(factors.before, bytes, places, factors.entries.inside);
        });
      }
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void go_back(const TileWork<Rule, Team>& work, Factors& factors) const {
    KOGRAD_NO_UNROLL
    for (std::int64_t batch = work.last_batch(); batch >= work.tile.begin; batch -= work.batch()) {
      if (batch != work.last_batch()) {
        load_entries(work, batch, factors.entries);
        with_kept_totals(work, batch, [&](std::byte* const bytes, const auto& places) {
          load_as<Total>(factors.before, bytes, places, factors.entries.inside);
        });
        factors.links = find_links(work, factors.entries);
      }
      Total after[batch_length];
      multiply_in_turns<true>(work, factors.entries, factors.links, after,
                              [](Cell<Rule>& cell) -> Total& { return cell.target_grad.self; });
      write_entry_grads(work, batch, factors.entries, [&](const int k, const auto& target_grad) {
        return rule.value_grad({factors.before[k], target_grad.out_grad}, after[k]);
      });
    }
  }
};

}  // namespace kograd::impl::scatter::gpu
