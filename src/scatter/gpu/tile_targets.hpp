/// \file
/// Takes the results of a tile's targets from their cells.
#pragma once

#include "scatter/gpu/tile_work.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// Calls `visit(cursor, offsets of the tile, first cell, which targets to work on)`.
template <class Rule, class Team, class Visit>
KOGRAD_FUNCTION void for_each_target_batch(const TileWork<Rule, Team>& work, const Visit& visit) {
  const TileParams& params = work.params;
  const Tile& tile = work.tile;
  const Offsets<3> of_tile = params.slots.lines(tile.first_line);
  KOGRAD_NO_UNROLL
  for (int cell = place_in_batch(work.team); cell < params.cells; cell += work.batch()) {
    const TileCursor at(params.slots, tile, cell, tile.first_slot,
                        std::int64_t{tile.first_slot} + tile.slots);
    unsigned wanted = at.valid;
    if (params.tensors.hits_only) {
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
  const Tensors& tensors = work.params.tensors;
  for_each_target_batch(work, [&](const TileCursor& at, const Offsets<3>& of_tile, const int cell,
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

/// Replaces each total by its TargetGrad, and writes x_grad if `writes`. Ends with a barrier.
template <class Rule, class Team>
KOGRAD_FUNCTION void grad_at_targets(const TileWork<Rule, Team>& work, const bool writes) {
  using Number = typename Rule::Number;
  const Tensors& tensors = work.params.tensors;
  for_each_target_batch(work, [&](const TileCursor& at, const Offsets<3>& of_tile, const int cell,
                                  const unsigned wanted) {
    Number shares[batch_length];
    load(shares, tensors.out_grad, at.places(of_tile, at_out_grad), wanted);
    Number selves[batch_length] = {};
    if constexpr (needs<Rule> != Needs::positions) {
      load(selves, tensors.x, at.places(of_tile, at_x), tensors.include_self ? wanted : 0);
    }
    KOGRAD_UNROLL
    for (int k = 0; k < batch_length; ++k) {
      const int mine = cell + k * Team::Warp::width;
      const std::uint32_t count = work.hits_of(mine);
      Number share;
      const auto target_grad = work.rule.grad_at_target(work.cells()[mine].total, max(count, 1U),
                                                        selves[k], shares[k], share);
      work.cells()[mine].target_grad = target_grad;
      shares[k] = count != 0 ? share : shares[k];
    }
    if (writes && tensors.out) {
      store_or_add(shares, tensors.out, at.places(of_tile, at_out), wanted);
    }
  });
  work.team.barrier();
}

/// Copies the TargetGrads of a list's tile to the table, where a winner is named by its ordinal.
template <class Rule, class Team>
KOGRAD_FUNCTION void store_target_grads(const TileWork<Rule, Team>& work) {
  const TileParams& params = work.params;
  auto* const tags = reinterpret_cast<typename Rule::Tag*>(params.target_grads.tags);
  auto* const shares = reinterpret_cast<typename Rule::Number*>(params.target_grads.shares);
  KOGRAD_NO_UNROLL
  for (int cell = work.team.rank(); cell < work.tile.slots; cell += work.team.size()) {
    auto target_grad = work.cells()[cell].target_grad;
    shares[work.tile.first_slot + cell] = target_grad.share;
    if (tags == nullptr) {
      continue;
    }
    if (needs<Rule> == Needs::positions && target_grad.winner != 0) {
      const auto entry = static_cast<std::int64_t>(target_grad.winner - 1);
      target_grad.winner =
          1 + element_at<std::uint32_t>(params.ordinals[at_value],
                                        entry * params.entries.item_strides[at_index]);
    }
    tags[work.tile.first_slot + cell] = target_grad.winner;
  }
}

}  // namespace kograd::impl::scatter::gpu
