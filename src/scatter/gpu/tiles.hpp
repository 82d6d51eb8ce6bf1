/// \file
/// The kernels of the two routes that work in tiles.
#pragma once

#include "scatter/gpu/launch.hpp"
#include "scatter/gpu/merge_pieces.hpp"
#include "scatter/gpu/regimes.hpp"
#include "scatter/gpu/tile_atomics.hpp"
#include "scatter/gpu/tile_products.hpp"
#include "scatter/gpu/tile_targets.hpp"
#include "scatter/gpu/tile_turns.hpp"

namespace kograd::impl::gpu {

/// As few as the rule gets by with, since a register that spills costs more than a team less.
template <class Rule>
inline constexpr int tile_registers = sizeof(Cell<Rule>) > 8 && needs<Rule> != Needs::places ? 128
                                      : needs<Rule> == Needs::ranks                          ? 80
                                      : sizeof(Cell<Rule>) > 4                               ? 64
                                                               : least_tile_registers;

template <class Rule>
struct WorkOnTiles : Bounds<tile_registers<Rule>, max_tile_warps> {
  TilePlan plan;
  Rule rule;
  TileStage stage;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (plan.tensors.guard.halts()) {
      return;
    }
    const Tile tile = plan.work_of(team.number(), stage);
    if (tile.lines == 0) {
      return;
    }
    const TileWork<Rule, Team> work{team, plan, rule, tile, team.pinned_scratch()};
    work.clear();
    total_and_finish(work);
  }

 private:
  template <class Team>
  KOGRAD_FUNCTION void total_and_finish(const TileWork<Rule, Team>& work) const {
    const Tile& tile = work.tile;
    Entries<Rule> entries{};
    std::int64_t held = -1;
    // Each further sweep starts at the end where the last one stopped, which is still in registers.
    const auto sweep = [&](const bool is_forward, const auto& visit) {
      const int step = is_forward ? work.batch() : -work.batch();
      KOGRAD_NO_UNROLL
      for (std::int64_t batch = is_forward ? tile.begin : work.last_batch();
           batch >= tile.begin && batch < tile.end; batch += step) {
        if (!is_unordered(needs<Rule>) || batch != held) {
          load_entries(work, batch, entries);
        }
        held = batch;
        visit(batch);
      }
    };

    if (tile.is_merged(stage)) {
      work.load_totals(tile.pieces.first);
    } else if constexpr (!is_unordered(needs<Rule>)) {
      sweep(true, [&](std::int64_t /*batch*/) { add_in_turns(work, entries); });
    } else {
      sweep(true, [&](const std::int64_t batch) { add_first_round(work, batch, entries); });
      work.team.barrier();
      if constexpr (takes_two_rounds(needs<Rule>)) {
        sweep(false, [&](std::int64_t /*batch*/) { add_second_round(work, entries); });
        work.team.barrier();
      }
    }

    if (stage == TileStage::total_pieces) {
      work.store_totals(work.team.number());
    } else if constexpr (!is_for_gradient<Rule>) {
      reduce_targets(work);
    } else {
      judge_targets(work, stage == TileStage::finish);
      if (plan.tensors.result && tile.is_shared(stage)) {
        sweep(needs<Rule> == Needs::ranks,
              [&](const std::int64_t batch) { share_by_marks(work, batch, entries); });
      } else if (plan.verdicts.shares != nullptr) {
        publish_verdicts(work);
      }
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void share_by_marks(const TileWork<Rule, Team>& work, const std::int64_t batch,
                                      const Entries<Rule>& entries) const {
    if constexpr (needs<Rule> == Needs::ranks) {
      share_entries(work, batch, entries, [&](const int k, const auto verdict) {
        return rule.share(verdict, rule.rank_of(entries.values[k]));
      });
    } else {
      share_entries(work, batch, entries, [&](const int k, const auto verdict) {
        return rule.share(verdict, place_of_entry(work, batch, k));
      });
    }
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
void work_on_tiles(const TeamLauncher<Space>& launcher, const TilePlan& plan, const Rule& rule) {
  if (plan.list_starts != nullptr) {
    launch(launcher, "kograd::scatter::find_lists",
           Threads::for_each_of(plan.tiles.teams + 1, Teams<Space>::Warp::width),
           FindLists{{}, plan});
  }
  constexpr bool is_product = needs<Rule> == Needs::other_values;
  if constexpr (is_product) {
    if (plan.is_one_batch) {
      launch(launcher, "kograd::scatter::tiles", plan.tiles, ShareFewFactors<Rule>{{}, plan, rule},
             plan.scratch_bytes);
      return;
    }
  }
  using Kernel = std::conditional_t<is_product, ShareFactors<Rule>, WorkOnTiles<Rule>>;
  const auto run = [&](const char* label, const TileStage stage, const std::int64_t teams) {
    launch(launcher, label, {teams, plan.tiles.team_size}, Kernel{{}, plan, rule, stage},
           plan.scratch_bytes);
  };
  if (plan.piece_count > 0) {
    run("kograd::scatter::total_pieces", TileStage::total_pieces, plan.piece_count);
    launch(launcher, "kograd::scatter::merge_pieces", plan.merges,
           MergePieces<Rule>{{}, plan, rule},
           plan.merges.team_size * sizeof(typename MergePieces<Rule>::Merged));
    // Before the tiles, which may overwrite out_grad.
    if (plan.tensors.result) {
      run("kograd::scatter::share_pieces", TileStage::share_pieces, plan.piece_count);
    }
  }
  run("kograd::scatter::tiles", TileStage::finish, plan.tiles.teams);
}

template <class Space>
void scatter_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const TilePlan& plan) {
  with_scatter_rule(problem, [&](const auto rule) {
    if constexpr (std::is_same_v<std::decay_t<decltype(rule)>, Sum<float>>) {
      if (plan.is_compensated) {
        work_on_tiles(launcher, plan, CompensatedSum());
        return;
      }
    }
    work_on_tiles(launcher, plan, rule);
  });
}

template <class Space>
void share_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                    const TilePlan& plan) {
  with_share_rule(problem, [&](const auto& rule) { work_on_tiles(launcher, plan, rule); });
}

}  // namespace kograd::impl::gpu
