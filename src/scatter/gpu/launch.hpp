#pragma once

#include "primitives/team.hpp"
#include "scatter/gpu/plans.hpp"

#include <cstddef>
#include <functional>
#include <utility>

namespace kograd::impl::gpu {

/// The registers of a kernel's threads, and the warps of its largest team.
template <int Registers, int Warps = 8>
struct Bounds {
  static constexpr int max_threads = Device::warp_width * Warps;
  static constexpr int registers = Registers;
};

/// Lowers the teams and the tiles of `tuning` to what `device` has room for.
inline Tuning fitted(Tuning tuning, const Device& device) {
  const auto fit = [&](int& warps, const std::size_t bytes_per_thread) {
    warps = device.team_size(warps * Device::warp_width, bytes_per_thread, sort_registers) /
            Device::warp_width;
  };
  fit(tuning.stream_warps, 0);
  fit(tuning.tile_warps, 0);
  fit(tuning.sort_warps, sort_bytes_per_thread);
  tuning.scratch_bytes =
      min(tuning.scratch_bytes,
          device.scratch_bytes(tuning.tile_warps * Device::warp_width, least_tile_registers));
  return tuning;
}

template <class Space>
Setting setting_for(const Space& space, const Tuning& tuning,
                    std::function<std::byte*(std::size_t)> workspace) {
  return {
      Device::warp_width, fitted(tuning, Teams<Space>::device(space)), {}, std::move(workspace)};
}

template <class Space, class Kernel>
void launch(const TeamLauncher<Space>& launcher, const char* label, const Threads& threads,
            const Kernel& kernel, const std::size_t scratch_bytes = 0) {
  launcher(label, {threads.teams, threads.team_size, scratch_bytes}, kernel);
}

}  // namespace kograd::impl::gpu
