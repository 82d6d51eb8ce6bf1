/// \file
/// The kernels of the two routes that work in tiles.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/tile_worker.hpp"

namespace kograd::impl::gpu {

enum class TileStage : std::uint8_t { total_pieces, share_pieces, finish };

/// As few as the rule gets by with, since a register that spills costs more than a team less.
template <class Rule>
inline constexpr int tile_registers = sizeof(Cell<Rule>) > 8 && needs<Rule> != Needs::places ? 128
                                      : needs<Rule> == Needs::ranks                          ? 80
                                      : sizeof(Cell<Rule>) > 4                               ? 64
                                                                                             : 48;

template <class Rule>
struct WorkOnTiles : Bounds<tile_registers<Rule>, max_tile_warps(needs<Rule>)> {
  TilePlan plan;
  Rule rule;
  TileStage stage;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.tensors.guard.halts()) {
      return;
    }
    const Tile tile =
        stage == TileStage::finish ? plan.tile(team.number()) : plan.piece(team.number());
    if (tile.lines == 0) {
      return;
    }
    const TileWorker<Rule, Team> worker(team, plan, rule, tile);
    if constexpr (needs<Rule> == Needs::other_values) {
      share_products(team, worker, tile);
    } else {
      total_and_finish(team, worker, tile);
    }
  }

 private:
  template <class Team>
  KOGRAD_FUNCTION void total_and_finish(const Team& team, const TileWorker<Rule, Team>& worker,
                                        const Tile& tile) const {
    typename TileWorker<Rule, Team>::Entries entries{};
    std::int64_t held = -1;
    // Each further sweep starts at the end where the last one stopped, which is still in registers.
    const auto sweep = [&](const bool is_forward, const auto& visit) {
      const std::int64_t last = (tile.end - 1) & -std::int64_t{worker.batch()};
      const int step = is_forward ? worker.batch() : -worker.batch();
      KOGRAD_NO_UNROLL
      for (std::int64_t number = is_forward ? tile.begin : last;
           number >= tile.begin && number < tile.end; number += step) {
        if (!is_for_gradient<Rule> || number != held) {
          worker.load_entries(entries, number);
        }
        held = number;
        visit(number);
      }
    };

    const bool is_merged = stage != TileStage::total_pieces && tile.pieces.count > 0;
    worker.clear();
    if (is_merged) {
      worker.load_totals(tile.pieces.first);
    } else {
      sweep(true, [&](const std::int64_t number) { worker.add(entries, number); });
      if constexpr (needs<Rule> == Needs::ranks) {
        team.barrier();
        sweep(false, [&](std::int64_t /*number*/) { worker.count_ties(entries); });
      }
      if constexpr (is_unordered(needs<Rule>)) {
        team.barrier();
      }
    }

    if (stage == TileStage::total_pieces) {
      worker.store_totals(team.number());
    } else if constexpr (!is_for_gradient<Rule>) {
      worker.reduce_targets();
    } else {
      worker.judge_targets(stage == TileStage::finish);
      if (plan.tensors.result && !(is_merged && stage == TileStage::finish)) {
        sweep(needs<Rule> == Needs::ranks,
              [&](const std::int64_t number) { worker.share(entries, number); });
      }
    }
  }

  /// The others of an entry are those of the other batches, and those before and after it in its
  /// own.
  template <class Team>
  KOGRAD_FUNCTION void share_products(const Team& team, const TileWorker<Rule, Team>& worker,
                                      const Tile& tile) const {
    using Entries = typename TileWorker<Rule, Team>::Entries;
    KOGRAD_NO_UNROLL
    for (std::int64_t number = 0; number < tile.end; number += worker.batch()) {
      worker.clear();
      Entries entries;
      KOGRAD_NO_UNROLL
      for (std::int64_t other = 0; other < tile.end; other += worker.batch()) {
        if (other != number) {
          worker.load_entries(entries, other);
          worker.add(entries, other);
        }
      }
      worker.load_entries(entries, number);
      typename Rule::Total others[batch_length];
      worker.find_others(entries, others);
      worker.judge_targets(number + worker.batch() >= tile.end);
      if (plan.tensors.result) {
        worker.share(entries, number, others);
      }
      team.barrier();
    }
  }
};

/// Combines the totals of a tile's pieces in order, and leaves the result in its first.
template <class Rule>
struct MergePieces : Bounds<sizeof(typename Rule::Total) <= 8 ? 64 : 128, max_team_warps> {
  using Total = typename Rule::Total;

  struct Merged {
    Total total;
    std::uint32_t count;
  };

  TilePlan plan;
  Rule rule;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.tensors.guard.halts()) {
      return;
    }
    const std::int64_t number = plan.merge_teams_each.quotient(team.number());
    const Pieces pieces = plan.pieces_to_merge(number);
    if (pieces.count == 0) {
      return;
    }
    const auto teams = static_cast<int>(plan.merge_teams_each.value());
    const int across = 1 << plan.merge_cell_bits;
    const int ranges = team.size() >> plan.merge_cell_bits;
    const int range = team.rank() >> plan.merge_cell_bits;
    const int length = ceil_div(static_cast<int>(pieces.count), ranges);
    auto* const totals = reinterpret_cast<Total*>(plan.piece_totals);
    auto* const of_ranges = reinterpret_cast<Merged*>(team.scratch());
    for (int first = static_cast<int>(team.number() - number * teams) * across; first < plan.cells;
         first += teams * across) {
      const int cell = first + (team.rank() & (across - 1));
      const int end =
          cell < plan.cells ? min((range + 1) * length, static_cast<int>(pieces.count)) : 0;
      Merged merged{rule.identity(), 0};
      KOGRAD_UNROLL_BY_8
      for (int piece = range * length; piece < end; ++piece) {
        const std::int64_t place = pieces[piece] * plan.cells + cell;
        append(merged, {totals[place], plan.piece_counts[place]});
      }
      of_ranges[team.rank()] = merged;
      team.barrier();
      if (range == 0 && cell < plan.cells) {
        for (int later = 1; later < ranges; ++later) {
          append(merged, of_ranges[team.rank() + later * across]);
        }
        totals[pieces.first * plan.cells + cell] = merged.total;
        plan.piece_counts[pieces.first * plan.cells + cell] = merged.count;
      }
      team.barrier();
    }
  }

 private:
  KOGRAD_FUNCTION void append(Merged& merged, const Merged& later) const {
    const Total total = rule.combine(merged.total, later.total);
    merged = {later.count != 0 ? total : merged.total, merged.count + later.count};
  }
};

/// Finds where the list of each tile starts among the partitioned keys.
struct FindLists : Bounds<32> {
  TilePlan plan;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t tile = thread_number(team);
    if (tile <= plan.tiles.teams) {
      plan.list_starts[tile] = static_cast<std::uint32_t>(
          first_where(0, plan.entry_count,
                      [&](const std::int64_t entry) { return plan.list_of(entry) >= tile; }));
    }
  }
};

template <class Space, class Rule>
void work_on_tiles(const Space& space, const TilePlan& plan, const Rule& rule) {
  if (plan.list_starts != nullptr) {
    launch(space, "kograd::scatter::find_lists",
           Threads::for_each_of(plan.tiles.teams + 1, Teams<Space>::Warp::width),
           FindLists{{}, plan});
  }
  const auto run = [&](const char* label, const TileStage stage, const std::int64_t teams) {
    launch(space, label, {teams, plan.tiles.team_size}, WorkOnTiles<Rule>{{}, plan, rule, stage},
           plan.scratch_bytes);
  };
  if constexpr (needs<Rule> != Needs::other_values) {
    if (plan.piece_count > 0) {
      run("kograd::scatter::total_pieces", TileStage::total_pieces, plan.piece_count);
      launch(space, "kograd::scatter::merge_pieces", plan.merges, MergePieces<Rule>{{}, plan, rule},
             plan.merges.team_size * sizeof(typename MergePieces<Rule>::Merged));
      // Before the tiles, which may overwrite out_grad.
      if (plan.tensors.result) {
        run("kograd::scatter::share_pieces", TileStage::share_pieces, plan.piece_count);
      }
    }
  }
  run("kograd::scatter::tiles", TileStage::finish, plan.tiles.teams);
}

template <class Space>
void scatter_in_tiles(const Space& space, const ScatterProblem& problem, const TilePlan& plan) {
  with_scatter_rule(problem, [&](const auto& rule) { work_on_tiles(space, plan, rule); });
}

template <class Space>
void share_in_tiles(const Space& space, const ScatterProblem& problem, const TilePlan& plan) {
  with_share_rule(problem, [&](const auto& rule) { work_on_tiles(space, plan, rule); });
}

}  // namespace kograd::impl::gpu
