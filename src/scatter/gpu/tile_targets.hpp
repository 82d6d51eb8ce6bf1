/// \file
/// Takes the results of a tile's targets from their cells.
#pragma once

#include "scatter/gpu/tile_work.hpp"

#include <cstdint>

namespace kograd::impl::gpu {

/// Calls `visit(cursor, offsets of the tile, first cell, which targets to work on)`.
template <class Rule, class Team, class Visit>
KOGRAD_FUNCTION void for_each_target_batch(const TileWork<Rule, Team>& work, const Visit& visit) {
  const TilePlan& plan = work.plan;
  const Tile& tile = work.tile;
  const Offsets<3> of_tile = plan.slots.lines(tile.first_line);
  KOGRAD_NO_UNROLL
  for (int cell = place_in_batch(work.team); cell < plan.cells; cell += work.batch()) {
    const SweepCursor at(plan.slots, tile, cell, tile.first_slot,
                         std::int64_t{tile.first_slot} + tile.slots);
    unsigned wanted = at.valid;
    if (plan.tensors.hits_only) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        wanted &= work.hits_of(cell + k * Team::Warp::width) != 0 ? ~0U : ~(1U << k);
      }
    }
    visit(at, of_tile, cell, wanted);
  }
}

/// Writes the targets of a scatter.
template <class Rule, class Team>
KOGRAD_FUNCTION void reduce_targets(const TileWork<Rule, Team>& work) {
  const Tensors& tensors = work.plan.tensors;
  for_each_target_batch(work, [&](const SweepCursor& at, const Offsets<3>& of_tile, const int cell,
                                  const unsigned wanted) {
    typename Rule::Number numbers[batch_length];
    load(numbers, tensors.x, at.places(of_tile, at_x),
         tensors.hits_only && !tensors.include_self ? 0 : wanted);
    const auto reduce = [&](const Rule& rule, const auto& hits_of) {
      KOGRAD_UNROLL
      for (int k = 0; k < batch_length; ++k) {
        const int mine = cell + k * Team::Warp::width;
        numbers[k] = reduce_at_target(rule, tensors.include_self, numbers[k],
                                      work.cells()[mine].total, hits_of(mine));
      }
    };
    if (work.counts_hits()) {
      reduce(work.rule, [&](const int mine) { return work.counts()[mine]; });
    } else {
      // A sum that is known to be no mean.
      reduce(needs<Rule> == Needs::digits ? Rule() : work.rule,
             [&](const int mine) { return work.hits_of(mine); });
    }
    store(numbers, tensors.out, at.places(of_tile, at_out), wanted);
  });
}

/// Replaces the totals by verdicts, and perhaps writes x_grad. Ends with a barrier.
template <class Rule, class Team>
KOGRAD_FUNCTION void judge_targets(const TileWork<Rule, Team>& work, const bool writes) {
  using Number = typename Rule::Number;
  const Tensors& tensors = work.plan.tensors;
  for_each_target_batch(work, [&](const SweepCursor& at, const Offsets<3>& of_tile, const int cell,
                                  const unsigned wanted) {
    Number shares[batch_length];
    load(shares, tensors.out_grad, at.places(of_tile, at_out_grad), wanted);
    Number selves[batch_length] = {};
    if constexpr (needs<Rule> != Needs::places) {
      load(selves, tensors.x, at.places(of_tile, at_x), tensors.include_self ? wanted : 0);
    }
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const int mine = cell + k * Team::Warp::width;
      const std::uint32_t count = work.hits_of(mine);
      Number share;
      const auto verdict =
          work.rule.judge(work.cells()[mine].total, max(count, 1U), selves[k], shares[k], share);
      work.cells()[mine].verdict = verdict;
      shares[k] = count != 0 ? share : shares[k];
    }
    if (writes && tensors.out) {
      store_or_add(shares, tensors.out, at.places(of_tile, at_out), wanted);
    }
  });
  work.team.barrier();
}

/// Copies the verdicts of a list's tile to the table, where a winner is named by its ordinal.
template <class Rule, class Team>
KOGRAD_FUNCTION void publish_verdicts(const TileWork<Rule, Team>& work) {
  const TilePlan& plan = work.plan;
  auto* const marks = reinterpret_cast<typename Rule::Mark*>(plan.verdicts.marks);
  auto* const shares = reinterpret_cast<typename Rule::Number*>(plan.verdicts.shares);
  KOGRAD_NO_UNROLL
  for (int cell = work.team.rank(); cell < work.tile.slots; cell += work.team.size()) {
    auto verdict = work.cells()[cell].verdict;
    shares[work.tile.first_slot + cell] = verdict.share;
    if (marks == nullptr) {
      continue;
    }
    if (needs<Rule> == Needs::places && verdict.winner != 0) {
      const auto entry = static_cast<std::int64_t>(verdict.winner - 1);
      verdict.winner = 1 + element_at<std::uint32_t>(plan.ordinals[at_value],
                                                     entry * plan.entries.item_strides[at_index]);
    }
    marks[work.tile.first_slot + cell] = verdict.winner;
  }
}

}  // namespace kograd::impl::gpu
