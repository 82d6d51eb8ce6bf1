/// \file
/// Fits the tuning to the device that a call runs on.
#pragma once

#include "primitives/team.hpp"
#include "scatter/gpu/params.hpp"

#include <cstddef>
#include <functional>
#include <utility>

namespace kograd::impl::scatter::gpu {

/// Lowers the teams and the tiles of `tuning` to what `device` has room for.
inline Tuning fitted(Tuning tuning, const Device& device) {
  const auto fit = [&](int& warps, const std::size_t bytes_per_thread) {
    warps = device.team_size(warps * Device::warp_width, bytes_per_thread, sort_registers) /
            Device::warp_width;
  };
  fit(tuning.elementwise_warps, 0);
  fit(tuning.tile_warps, 0);
  fit(tuning.sort.scan_warps, 0);
  fit(tuning.sort.warps, sort_bytes_per_thread);
  tuning.scratch_bytes =
      min(tuning.scratch_bytes,
          device.scratch_bytes(tuning.tile_warps * Device::warp_width, least_tile_registers));
  return tuning;
}

template <class Space>
LaunchSetup setup_for(const Space& space, const Tuning& tuning,
                      std::function<std::byte*(std::size_t)> workspace) {
  return {
      Device::warp_width, fitted(tuning, Teams<Space>::device(space)), {}, std::move(workspace)};
}

}  // namespace kograd::impl::scatter::gpu
