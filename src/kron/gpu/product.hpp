/// \file
/// `kron` on a GPU: an elementwise outer product, in the strips of strips.hpp.
///
/// A thread has the same few items in each of its team's strips, so it computes their offsets once
/// and then only adds the start of each strip, which the team has listed in shared memory.
/// Neighbouring threads write neighbouring elements. The reuse of the factors is left to the
/// caches.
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
  static constexpr int depth = strips_in_flight(sizeof(typename F::Number));

  Strips strips;
  int strips_per_team;
  bool is_aligned;  ///< Whether `out` is aligned to whole elements; a complex one need not be.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    auto* const team_strips = reinterpret_cast<Strip*>(team.scratch());
    const std::int64_t first = team.number() * strips_per_team;
    const auto count = static_cast<int>(min<std::int64_t>(strips_per_team, strips.count() - first));
    for (int strip = team.rank(); strip < ceil_div(count, depth) * depth; strip += team.size()) {
      team_strips[strip] = strip < count ? strips(first + strip) : Strip{};
    }

    Cell* out[items_per_thread];
    const Cell* inner[items_per_thread];
    const Cell* outer[items_per_thread];
    KOGRAD_UNROLL
    for (int item = 0; item < items_per_thread; ++item) {
      const int place = team.rank() + item * team.size();
      const Offsets<3> offsets = strips.within(place < strips.within.size ? place : 0);
      out[item] = kept_address(static_cast<Cell*>(strips.out), offsets[in_out]);
      inner[item] = kept_address(static_cast<const Cell*>(strips.inner), offsets[in_inner]);
      outer[item] = kept_address(static_cast<const Cell*>(strips.outer), offsets[in_outer]);
    }
    team.barrier();

    KOGRAD_NO_UNROLL
    for (const Strip* next = team_strips; next < team_strips + count; next += depth) {
      const auto has = [&](const int strip, const int item) {
        return team.rank() + item * team.size() < static_cast<int>(next[strip].length);
      };
      Element a[depth][items_per_thread];
      Element b[depth][items_per_thread];
      KOGRAD_UNROLL
      for (int strip = 0; strip < depth; ++strip) {
        const Offsets<3> start = next[strip].start;
        KOGRAD_UNROLL
        for (int item = 0; item < items_per_thread; ++item) {
          const bool is_inside = has(strip, item);
          a[strip][item] = is_inside ? inner[item][start[in_inner]].number : Element();
          b[strip][item] = is_inside ? outer[item][start[in_outer]].number : Element();
        }
      }
      KOGRAD_UNROLL
      for (int strip = 0; strip < depth; ++strip) {
        const std::int64_t start = next[strip].start[in_out];
        bool is_inside[items_per_thread];
        KOGRAD_UNROLL
        for (int item = 0; item < items_per_thread; ++item) {
          is_inside[item] = has(strip, item);
        }
        KOGRAD_UNROLL
        for (int item = 0; item < items_per_thread; ++item) {
          const Element element = F::product(a[strip][item], b[strip][item]);
          if (is_inside[item]) {
            store_whole(out[item] + start, element, is_aligned);
          }
        }
      }
    }
  }
};

template <class Space>
void product(const Space& space, const ProductParams& params) {
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(params.strips.out) % size_of(params.type) == 0;
  with_format(params.type, [&](auto format) {
    using Kernel = WriteStrips<decltype(format)>;
    Teams<Space>::launch(space, "kograd::kron::strips",
                         {ceil_div(params.strips.count(), params.strips_per_team), params.team_size,
                          (params.strips_per_team + Kernel::depth) * sizeof(Strip)},
                         Kernel{params.strips, params.strips_per_team, is_aligned});
  });
}

}  // namespace kograd::impl::kron::gpu
