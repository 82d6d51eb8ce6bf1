/// \file
/// Makes the simulator an execution space for team kernels. Include it before the kernels.
#pragma once

#include "gpu/simulator.hpp"
#include "primitives/team.hpp"

namespace kograd::impl {

template <>
struct Teams<test::SimulatedGpu> {
  using Warp = test::SimulatedWarp;

  /// Four warps show what more would, and take less time.
  static Device device(test::SimulatedGpu /*space*/) { return {Warp::width, 128, 2048}; }

  template <class Kernel>
  static void launch(test::SimulatedGpu /*space*/, const char* /*label*/, const TeamLaunch& shape,
                     const Kernel& kernel) {
    if (!is_rehearsing) {
      test::simulate(shape.teams, shape.team_size, shape.scratch_bytes,
                     [&](const test::SimulatedTeam& team) { kernel(team); });
    }
  }
};

}  // namespace kograd::impl
