/// \file
/// A reduction into shared memory, as in a privatised histogram. A team clears the cells of its
/// tile, reduces the tile's entries into them in a fixed order, and writes each target once. Line
/// tiles and the partition both end in these kernels.
#pragma once

#include "scatter/gpu/launchers.hpp"
#include "scatter/gpu/merge_pieces.hpp"
#include "scatter/gpu/setup.hpp"
#include "scatter/gpu/tile_atomics.hpp"
#include "scatter/gpu/tile_products.hpp"
#include "scatter/gpu/tile_targets.hpp"
#include "scatter/gpu/tile_turns.hpp"

namespace kograd::impl::scatter::gpu {

/// The fewest registers with which the rule does not spill. A spill costs more than one team fewer.
template <class Rule>
inline constexpr int tile_registers = sizeof(Cell<Rule>) > 8 && needs<Rule> != Needs::positions
                                          ? 128
                                      : needs<Rule> == Needs::order_keys ? 80
                                      : sizeof(Cell<Rule>) > 4           ? 64
                                                                         : least_tile_registers;

template <class Rule>
struct WorkOnTiles : KernelLimits<tile_registers<Rule>, max_tile_warps> {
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
      grad_at_targets(work, stage == TileStage::finish);
      if (params.tensors.result && tile.writes_grads(stage)) {
        sweep(needs<Rule> == Needs::order_keys,
              [&](const std::int64_t batch) { write_grads_by_tag(work, batch, entries); });
      } else if (params.target_grads.shares != nullptr) {
        store_target_grads(work);
      }
    }
  }

  template <class Team>
  KOGRAD_FUNCTION void write_grads_by_tag(const TileWork<Rule, Team>& work,
                                          const std::int64_t batch,
                                          const Entries<Rule>& entries) const {
    if constexpr (needs<Rule> == Needs::order_keys) {
      write_entry_grads(work, batch, entries, [&](const int k, const auto target_grad) {
        return rule.value_grad(target_grad, rule.order_key(entries.values[k]));
      });
    } else {
      write_entry_grads(work, batch, entries, [&](const int k, const auto target_grad) {
        return rule.value_grad(target_grad, place_of_entry(work, batch, k));
      });
    }
  }
};

/// Finds where the list of each tile starts among the partitioned keys.
struct FindLists : KernelLimits<32> {
  TileParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const std::int64_t tile = thread_number(team);
    if (tile <= params.tiles.teams) {
      params.list_starts[tile] = static_cast<std::uint32_t>(
          first_where(0, params.entry_count,
                      [&](const std::int64_t entry) { return params.list_of(entry) >= tile; }));
    }
  }
};

template <class Space, class Rule>
void work_on_tiles(const TeamLauncher<Space>& launcher, const TileParams& params,
                   const Rule& rule) {
  if (params.list_starts != nullptr) {
    launcher.launch("kograd::scatter::find_lists",
                    League::for_each_of(params.tiles.teams + 1, Teams<Space>::Warp::width),
                    FindLists{{}, params});
  }
  constexpr bool is_product = needs<Rule> == Needs::other_values;
  if constexpr (is_product) {
    if (params.is_one_batch) {
      launcher.launch("kograd::scatter::tiles", params.tiles,
                      ProductGradInOneBatch<Rule>{{}, params, rule}, params.scratch_bytes);
      return;
    }
  }
  using Kernel = std::conditional_t<is_product, ProductGradInTiles<Rule>, WorkOnTiles<Rule>>;
  const auto run = [&](const char* label, const TileStage stage, const std::int64_t teams) {
    launcher.launch(label, {teams, params.tiles.team_size}, Kernel{{}, params, rule, stage},
                    params.scratch_bytes);
  };
  if (params.piece_count > 0) {
    run("kograd::scatter::total_pieces", TileStage::total_pieces, params.piece_count);
    launcher.launch("kograd::scatter::merge_pieces", params.merges,
                    MergePieces<Rule>{{}, params, rule},
                    params.merges.team_size * sizeof(typename MergePieces<Rule>::Merged));
    // Before the tiles, which may overwrite out_grad.
    if (params.tensors.result) {
      run("kograd::scatter::grad_pieces", TileStage::grad_pieces, params.piece_count);
    }
  }
  run("kograd::scatter::tiles", TileStage::finish, params.tiles.teams);
}

template <class Space>
void scatter_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const TileParams& params) {
  with_scatter_rule(problem, [&](const auto rule) {
    if constexpr (std::is_same_v<std::decay_t<decltype(rule)>, Sum<float>>) {
      if (params.is_compensated) {
        work_on_tiles(launcher, params, CompensatedSum());
        return;
      }
    }
    work_on_tiles(launcher, params, rule);
  });
}

template <class Space>
void grad_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const TileParams& params) {
  with_grad_rule(problem, [&](const auto& rule) { work_on_tiles(launcher, params, rule); });
}

}  // namespace kograd::impl::scatter::gpu
