/// \file
/// The forward pass. A thread writes the same few places in each of its team's strips, and leaves
/// the reuse of the factors to the caches.
#pragma once

#include "kron/gpu/kernels.hpp"
#include "kron/gpu/numbers.hpp"
#include "primitives/kept_address.hpp"
#include "primitives/team.hpp"

#include <cstdint>

namespace kograd::impl::kron::gpu {

template <class F>
struct WriteStrips {
  using Element = typename F::Element;
  using Cell = typename F::Cell;

  static constexpr int max_threads = max_team_size;
  static constexpr int registers = 128;
  static constexpr int depth = strip_depth(sizeof(typename F::Number));

  Strips strips;
  int strips_per_team;
  bool is_aligned;  ///< To whole elements, which a complex `out` need not be.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    auto* const mine = reinterpret_cast<Strip*>(team.scratch());
    const std::int64_t first = team.number() * strips_per_team;
    const auto count = static_cast<int>(min<std::int64_t>(strips_per_team, strips.count() - first));
    for (int strip = team.rank(); strip < ceil_div(count, depth) * depth; strip += team.size()) {
      mine[strip] = strip < count ? strips(first + strip) : Strip{};
    }

    Cell* out[strip_slots];
    const Cell* inner[strip_slots];
    const Cell* outer[strip_slots];
    KOGRAD_UNROLL
    for (int slot = 0; slot < strip_slots; ++slot) {
      const int place = team.rank() + slot * team.size();
      const Offsets<3> offsets = strips.within(place < strips.within.size ? place : 0);
      out[slot] = kept_address(static_cast<Cell*>(strips.out), offsets[in_out]);
      inner[slot] = kept_address(static_cast<const Cell*>(strips.inner), offsets[in_inner]);
      outer[slot] = kept_address(static_cast<const Cell*>(strips.outer), offsets[in_outer]);
    }
    team.barrier();

    KOGRAD_NO_UNROLL
    for (const Strip* next = mine; next < mine + count; next += depth) {
      const auto has = [&](const int strip, const int slot) {
        return team.rank() + slot * team.size() < static_cast<int>(next[strip].length);
      };
      Element a[depth][strip_slots];
      Element b[depth][strip_slots];
      KOGRAD_UNROLL
      for (int strip = 0; strip < depth; ++strip) {
        const Offsets<3> start = next[strip].start;
        KOGRAD_UNROLL
        for (int slot = 0; slot < strip_slots; ++slot) {
          const bool is_inside = has(strip, slot);
          a[strip][slot] = is_inside ? inner[slot][start[in_inner]].number : Element();
          b[strip][slot] = is_inside ? outer[slot][start[in_outer]].number : Element();
        }
      }
      KOGRAD_UNROLL
      for (int strip = 0; strip < depth; ++strip) {
        const std::int64_t start = next[strip].start[in_out];
        bool is_inside[strip_slots];
        KOGRAD_UNROLL
        for (int slot = 0; slot < strip_slots; ++slot) {
          is_inside[slot] = has(strip, slot);
        }
        KOGRAD_UNROLL
        for (int slot = 0; slot < strip_slots; ++slot) {
          const Element element = F::product(a[strip][slot], b[strip][slot]);
          if (is_inside[slot]) {
            store_whole(out[slot] + start, element, is_aligned);
          }
        }
      }
    }
  }
};

template <class Space>
void product(const Space& space, const ProductPlan& plan) {
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(plan.strips.out) % size_of(plan.type) == 0;
  with_format(plan.type, [&](auto format) {
    using Kernel = WriteStrips<decltype(format)>;
    Teams<Space>::launch(space, "kograd::kron::strips",
                         {ceil_div(plan.strips.count(), plan.strips_per_team), plan.team_size,
                          (plan.strips_per_team + Kernel::depth) * sizeof(Strip)},
                         Kernel{plan.strips, plan.strips_per_team, is_aligned});
  });
}

}  // namespace kograd::impl::kron::gpu
