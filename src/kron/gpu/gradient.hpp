/// \file
/// Both gradients, a block per team. A *group* of lanes has the held segment in its registers, and
/// the team's groups take the streamed elements in turns. With a tiny factor a group is one lane,
/// and the large gradient needs no exchange at all; with balanced ones it is a warp.
#pragma once

#include "kron/gpu/cursor.hpp"
#include "kron/gpu/fold.hpp"
#include "kron/gpu/kernels.hpp"
#include "kron/gpu/numbers.hpp"
#include "primitives/kept_address.hpp"
#include "primitives/team.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::kron::gpu {

/// Adds up each of `sums` over the lanes whose numbers differ only in the bits from `least_bit` up
/// to, but without, `end_bit`.
template <class Warp, class Number, int Count>
KOGRAD_FUNCTION void sum_over_lanes(Number (&sums)[Count], const int least_bit, const int end_bit) {
  KOGRAD_NO_UNROLL
  for (int bit = least_bit; bit < end_bit; bit *= 2) {
    KOGRAD_UNROLL
    for (int i = 0; i < Count; ++i) {
      sums[i] = plus(sums[i], from_partner<Warp>(sums[i], bit));
    }
  }
}

template <class F, int Slots>
struct SumBlocks {
  using Element = typename F::Element;
  using Number = typename F::Number;
  using Cell = typename F::Cell;

  static constexpr int max_threads = max_team_size;
  static constexpr int registers = 128;
  static constexpr int depth = turn_depth(sizeof(Number), Slots);

  const void* out_grad;
  Side held;
  Side streamed;
  Divisor held_segments;
  Hop held_hop;      ///< By the lanes of a group.
  Hop streamed_hop;  ///< By the groups of a team.
  Hop release_hop;   ///< By the threads of a team.
  int group_bits;
  std::byte* workspace;

  /// A lane's share of the held segment. Idle slots are zero in all products that count.
  struct Share {
    int count;
    const Cell* entries[Slots];
    Number conjugates[Slots];
    Number sums[Slots];
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t streamed_segment = held_segments.quotient(team.number());
    const std::int64_t held_segment = team.number() - streamed_segment * held.segments;
    Share share;
    hold(team.rank() & (held_hop.steps - 1), held_segment * held.segment_length, share);

    const std::int64_t first = streamed_segment * streamed.segment_length;
    const auto count = static_cast<int>(streamed.length_from(first));
    const int group = team.rank() >> group_bits;
    const bool leads = (team.rank() & (held_hop.steps - 1)) == 0;
    Cursor cursor(streamed.indexer, first, count, group);
    KOGRAD_NO_UNROLL
    for (int done = 0; done < count; done += depth * streamed_hop.steps) {
      take_turn<typename Team::Warp>(cursor, share, first + done + group,
                                     leads ? count - done - group : 0, held_segment);
    }
    if (held.gradient != nullptr) {
      release(team, share, held_segment * held.segment_length, streamed_segment);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Element load(const bool is_wanted, const void* data,
                                                  const std::int64_t offset) {
    return is_wanted ? static_cast<const Cell*>(data)[offset].number : Element();
  }

  KOKKOS_FORCEINLINE_FUNCTION void hold(const int lane, const std::int64_t first,
                                        Share& share) const {
    Cursor cursor(held.indexer, first, static_cast<int>(held.length_from(first)), lane);
    Element values[Slots];
    share.count = 0;
    KOGRAD_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      const bool is_busy = cursor.is_inside();
      share.count += is_busy ? 1 : 0;
      share.entries[slot] =
          kept_address(static_cast<const Cell*>(out_grad), is_busy ? cursor[in_out] : 0);
      values[slot] = load(is_busy && held.values != nullptr, held.values, cursor[in_values]);
      cursor.advance(held_hop);
    }
    KOGRAD_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      share.conjugates[slot] = conjugate(F::widen(values[slot]));
      share.sums[slot] = Number();
    }
  }

  /// Takes `depth` streamed elements, from `step` on. This lane stores the sums of those that are
  /// fewer than `reach` steps further.
  template <class Warp>
  KOKKOS_FORCEINLINE_FUNCTION void take_turn(Cursor& cursor, Share& share, const std::int64_t step,
                                             const int reach, const std::int64_t part) const {
    Element entries[depth][Slots];
    Element values[depth];
    std::int64_t places[depth];
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      const int busy = cursor.is_inside() ? share.count : 0;
      KOGRAD_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        entries[i][slot] = load(slot < busy, share.entries[slot], cursor[in_out]);
      }
      values[i] = load(cursor.is_inside() && streamed.values != nullptr, streamed.values,
                       cursor[in_values]);
      places[i] = cursor[in_gradient];
      cursor.advance(streamed_hop);
    }

    Number sums[depth];
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      const Number factor = conjugate(F::widen(values[i]));
      sums[i] = Number();
      KOGRAD_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        const Number entry = F::widen(entries[i][slot]);
        sums[i] = plus(sums[i], times(entry, share.conjugates[slot]));
        share.sums[slot] = plus(share.sums[slot], times(entry, factor));
      }
    }
    if (streamed.gradient != nullptr) {
      sum_over_lanes<Warp>(sums, 1, held_hop.steps);
      store_streamed(sums, places, step, reach, part);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_streamed(Number (&sums)[depth],
                                                  const std::int64_t (&places)[depth],
                                                  const std::int64_t step, const int reach,
                                                  const std::int64_t part) const {
    const int gap = streamed_hop.steps;
    if (!streamed.is_final()) {
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (i * gap < reach) {
          streamed.partial<F>(workspace, step + i * gap, part) =
              convert<typename F::Partial>(sums[i]);
        }
      }
      return;
    }
    // Unlike Target, this has all its loads in flight together.
    if (streamed.add) {
      Element before[depth];
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        before[i] = load(i * gap < reach, streamed.gradient, places[i]);
      }
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        sums[i] = plus(F::widen(before[i]), sums[i]);
      }
    }
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (i * gap < reach) {
        static_cast<Cell*>(streamed.gradient)[places[i]].number = F::narrow(sums[i]);
      }
    }
  }

  /// Adds up the held sums of all groups, and stores them.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void release(const Team& team, Share& share, const std::int64_t first,
                                           const std::int64_t part) const {
    constexpr int width = Team::Warp::width;
    const int lanes = held_hop.steps;
    const int pitch = lanes * Slots;
    const int lane = team.rank() % width;
    auto* const of_warps = reinterpret_cast<Number*>(team.scratch());
    sum_over_lanes<typename Team::Warp>(share.sums, lanes, width);
    if (lane < lanes) {
      KOGRAD_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        of_warps[team.rank() / width * pitch + slot * lanes + lane] = share.sums[slot];
      }
    }
    team.barrier();

    const auto count = static_cast<int>(held.length_from(first));
    Cursor cursor(held.indexer, first, count, team.rank());
    KOGRAD_NO_UNROLL
    for (int place = team.rank(); place < count; place += team.size()) {
      Number sum = of_warps[place];
      for (int warp = 1; warp < team.size() / width; ++warp) {
        sum = plus(sum, of_warps[warp * pitch + place]);
      }
      if (held.is_final()) {
        held.target<F>()(cursor[in_gradient], sum);
        cursor.advance(release_hop);
      } else {
        held.partial<F>(workspace, first + place, part) = convert<typename F::Partial>(sum);
      }
    }
  }
};

template <class F, int Slots, class Space>
void sum_blocks(const Space& space, const GradientPlan& plan, std::byte* const workspace) {
  const Blocks& blocks = plan.blocks;
  const int lanes = 1 << plan.group_bits;
  const int numbers = plan.team_size / Device::warp_width * lanes * Slots;
  Teams<Space>::launch(
      space, "kograd::kron_grad::blocks",
      {blocks.count(), plan.team_size, numbers * sizeof(typename F::Number)},
      SumBlocks<F, Slots>{blocks.out_grad, blocks.held, blocks.streamed,
                          Divisor(max<std::int64_t>(blocks.held.segments, 1)),
                          Hop(blocks.held.indexer, lanes),
                          Hop(blocks.streamed.indexer, plan.team_size / lanes),
                          Hop(blocks.held.indexer, plan.team_size), plan.group_bits, workspace});
}

template <class Space>
void gradient(const Space& space, const GradientPlan& plan, std::byte* const workspace) {
  with_format(plan.blocks.type, [&](auto format) {
    using F = decltype(format);
    constexpr int many = many_slots(sizeof(typename F::Number));
    if (plan.slots == many) {
      sum_blocks<F, many>(space, plan, workspace);
    } else {
      sum_blocks<F, few_slots(sizeof(typename F::Number))>(space, plan, workspace);
    }
    Teams<Space>::launch(space, "kograd::kron_grad::fold",
                         {plan.held_fold.teams + plan.streamed_fold.teams, plan.fold_team_size,
                          plan.fold_team_size * sizeof(typename F::Total)},
                         Fold<F>{{plan.blocks.held, plan.blocks.streamed},
                                 {plan.held_fold, plan.streamed_fold},
                                 workspace});
  });
}

}  // namespace kograd::impl::kron::gpu
