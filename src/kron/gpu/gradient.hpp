/// \file
/// `kron_grad` on a GPU: two fused matrix-vector products with register tiling, one block of
/// blocks.hpp for each team.
///
/// A *group* of lanes keeps the held segment and its sums in registers, a few items in each lane.
/// The groups of a team take the streamed elements in turn. For each, a group loads a row of
/// `out_grad`, adds to the held sums, and reduces the streamed element's sum with warp shuffles. At
/// the end, the held sums of all groups meet in shared memory. For a tiny factor a group is one
/// lane, so the large gradient needs no shuffle at all; for factors of similar size it is a whole
/// warp.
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

/// A butterfly reduction. Adds up each of `sums` over the lanes whose numbers differ only in the
/// bits from `least_bit` up to, but not including, `end_bit`.
template <class Warp, class Number, int Count>
KOGRAD_FUNCTION void sum_over_lanes(Number (&sums)[Count], const int least_bit, const int end_bit) {
  KOGRAD_NO_UNROLL
  for (int bit = least_bit; bit < end_bit; bit *= 2) {
    KOGRAD_UNROLL
    for (int i = 0; i < Count; ++i) {
      sums[i] = plus(sums[i], shuffle_xor<Warp>(sums[i], bit));
    }
  }
}

template <class F, int Items>
struct SumBlocks {
  using Element = typename F::Element;
  using Number = typename F::Number;
  using Cell = typename F::Cell;

  static constexpr int max_threads = max_team_size;
  static constexpr int registers = 128;
  static constexpr int depth = streamed_per_iteration(sizeof(Number), Items);

  const void* out_grad;
  BlockedFactor held;
  BlockedFactor streamed;
  Divisor held_segments;
  Increment held_increment;      ///< The number of lanes in a group.
  Increment streamed_increment;  ///< The number of groups in a team.
  Increment store_increment;     ///< The number of threads in a team.
  int group_bits;
  std::byte* workspace;

  /// One lane's items of the held segment. Those from `count` on are idle, and add zero to every
  /// sum that is stored.
  struct Fragment {
    int count;
    const Cell* entries[Items];
    Number conjugates[Items];
    Number sums[Items];
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const std::int64_t streamed_segment = held_segments.quotient(team.number());
    const std::int64_t held_segment = team.number() - streamed_segment * held.segments;
    Fragment fragment;
    load_fragment(team.rank() & (held_increment.steps - 1), held_segment * held.segment_length,
                  fragment);

    const std::int64_t first = streamed_segment * streamed.segment_length;
    const auto count = static_cast<int>(streamed.length_from(first));
    const int group = team.rank() >> group_bits;
    const bool is_leader = (team.rank() & (held_increment.steps - 1)) == 0;
    Cursor cursor(streamed.indexer, first, count, group);
    KOGRAD_NO_UNROLL
    for (int done = 0; done < count; done += depth * streamed_increment.steps) {
      accumulate<typename Team::Warp>(cursor, fragment, first + done + group,
                                      is_leader ? count - done - group : 0, held_segment);
    }
    if (held.gradient != nullptr) {
      store_held(team, fragment, held_segment * held.segment_length, streamed_segment);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Element load(const bool is_wanted, const void* data,
                                                  const std::int64_t offset) {
    return is_wanted ? static_cast<const Cell*>(data)[offset].number : Element();
  }

  KOKKOS_FORCEINLINE_FUNCTION void load_fragment(const int lane, const std::int64_t first,
                                                 Fragment& fragment) const {
    Cursor cursor(held.indexer, first, static_cast<int>(held.length_from(first)), lane);
    Element values[Items];
    fragment.count = 0;
    KOGRAD_UNROLL
    for (int item = 0; item < Items; ++item) {
      const bool is_busy = cursor.is_inside();
      fragment.count += is_busy ? 1 : 0;
      fragment.entries[item] =
          kept_address(static_cast<const Cell*>(out_grad), is_busy ? cursor[in_out] : 0);
      values[item] = load(is_busy && held.values != nullptr, held.values, cursor[in_values]);
      cursor.advance(held_increment);
    }
    KOGRAD_UNROLL
    for (int item = 0; item < Items; ++item) {
      fragment.conjugates[item] = conjugate(F::widen(values[item]));
      fragment.sums[item] = Number();
    }
  }

  /// Adds the terms of `depth` streamed elements, the first of which is `step`. This lane stores
  /// the sums of those that lie fewer than `reach` steps after it.
  template <class Warp>
  KOKKOS_FORCEINLINE_FUNCTION void accumulate(Cursor& cursor, Fragment& fragment,
                                              const std::int64_t step, const int reach,
                                              const std::int64_t part) const {
    Element entries[depth][Items];
    Element values[depth];
    std::int64_t gradient_offsets[depth];
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      const int busy = cursor.is_inside() ? fragment.count : 0;
      KOGRAD_UNROLL
      for (int item = 0; item < Items; ++item) {
        entries[i][item] = load(item < busy, fragment.entries[item], cursor[in_out]);
      }
      values[i] = load(cursor.is_inside() && streamed.values != nullptr, streamed.values,
                       cursor[in_values]);
      gradient_offsets[i] = cursor[in_gradient];
      cursor.advance(streamed_increment);
    }

    Number sums[depth];
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      const Number factor = conjugate(F::widen(values[i]));
      sums[i] = Number();
      KOGRAD_UNROLL
      for (int item = 0; item < Items; ++item) {
        const Number entry = F::widen(entries[i][item]);
        sums[i] = plus(sums[i], times(entry, fragment.conjugates[item]));
        fragment.sums[item] = plus(fragment.sums[item], times(entry, factor));
      }
    }
    if (streamed.gradient != nullptr) {
      sum_over_lanes<Warp>(sums, 1, held_increment.steps);
      store_streamed(sums, gradient_offsets, step, reach, part);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_streamed(Number (&sums)[depth],
                                                  const std::int64_t (&gradient_offsets)[depth],
                                                  const std::int64_t step, const int reach,
                                                  const std::int64_t part) const {
    const int gap = streamed_increment.steps;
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
    // GradientWriter would wait for each load of an `add_to`; here all are in flight together.
    if (streamed.add) {
      Element before[depth];
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        before[i] = load(i * gap < reach, streamed.gradient, gradient_offsets[i]);
      }
      KOGRAD_UNROLL
      for (int i = 0; i < depth; ++i) {
        sums[i] = plus(F::widen(before[i]), sums[i]);
      }
    }
    KOGRAD_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (i * gap < reach) {
        static_cast<Cell*>(streamed.gradient)[gradient_offsets[i]].number = F::narrow(sums[i]);
      }
    }
  }

  /// Adds up the held sums of all groups, by shuffles within a warp and through shared memory
  /// between warps, and stores them.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void store_held(const Team& team, Fragment& fragment,
                                              const std::int64_t first,
                                              const std::int64_t part) const {
    constexpr int width = Team::Warp::width;
    const int lanes = held_increment.steps;
    const int pitch = lanes * Items;
    const int lane = team.rank() % width;
    auto* const of_warps = reinterpret_cast<Number*>(team.scratch());
    sum_over_lanes<typename Team::Warp>(fragment.sums, lanes, width);
    if (lane < lanes) {
      KOGRAD_UNROLL
      for (int item = 0; item < Items; ++item) {
        of_warps[team.rank() / width * pitch + item * lanes + lane] = fragment.sums[item];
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
        held.writer<F>()(cursor[in_gradient], sum);
        cursor.advance(store_increment);
      } else {
        held.partial<F>(workspace, first + place, part) = convert<typename F::Partial>(sum);
      }
    }
  }
};

template <class F, int Items, class Space>
void sum_blocks(const Space& space, const GradientParams& params, std::byte* const workspace) {
  const Blocks& blocks = params.blocks;
  const int lanes = 1 << params.group_bits;
  const int numbers = params.team_size / Device::warp_width * lanes * Items;
  Teams<Space>::launch(
      space, "kograd::kron_grad::blocks",
      {blocks.count(), params.team_size, numbers * sizeof(typename F::Number)},
      SumBlocks<F, Items>{blocks.out_grad, blocks.held, blocks.streamed,
                          Divisor(max<std::int64_t>(blocks.held.segments, 1)),
                          Increment(blocks.held.indexer, lanes),
                          Increment(blocks.streamed.indexer, params.team_size / lanes),
                          Increment(blocks.held.indexer, params.team_size), params.group_bits,
                          workspace});
}

template <class Space>
void gradient(const Space& space, const GradientParams& params, std::byte* const workspace) {
  with_format(params.blocks.type, [&](auto format) {
    using F = decltype(format);
    constexpr int many = many_items(sizeof(typename F::Number));
    if (params.items == many) {
      sum_blocks<F, many>(space, params, workspace);
    } else {
      sum_blocks<F, few_items(sizeof(typename F::Number))>(space, params, workspace);
    }
    Teams<Space>::launch(space, "kograd::kron_grad::fold",
                         {params.held_fold.teams + params.streamed_fold.teams,
                          params.fold_team_size, params.fold_team_size * sizeof(typename F::Total)},
                         FoldPartials<F>{{params.blocks.held, params.blocks.streamed},
                                         {params.held_fold, params.streamed_fold},
                                         workspace});
  });
}

}  // namespace kograd::impl::kron::gpu
