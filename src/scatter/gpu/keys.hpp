/// \file
/// Writes the key of each point, by which the points are then sorted.
#pragma once

#include "scatter/gpu/launchers.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

template <class Key>
struct MakeKeys : KernelLimits<64> {
  KeysParams params;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    const StripLaunch& grid = params.grid;
    const Strip strip = grid.strips[thread_number(team)];
    std::int64_t targets[batch_length];
    Points::Cursor(grid.points, strip).find_targets(targets, grid.guard);
    if (params.grouping.bits > 0) {
      KOGRAD_UNROLL
      for (std::int64_t& target : targets) {
        target = params.grouping(target);
      }
    }
    constexpr std::int64_t size = sizeof(Key);
    store_as<Key>(targets, params.keys.bytes, Spaced{strip.step * size, strip.spacing * size},
                  strip.valid);
  }
};

template <class Space>
void make_keys(const TeamLauncher<Space>& launcher, const KeysParams& params) {
  with_register_word(params.keys.type, [&](auto key) {
    launcher.launch("kograd::scatter::keys", params.grid.threads,
                    MakeKeys<decltype(key)>{{}, params});
  });
}

}  // namespace kograd::impl::scatter::gpu
