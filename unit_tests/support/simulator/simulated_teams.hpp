/// \file
/// Makes the simulator an execution space for team kernels. Include it before the kernels.
#pragma once

#include "primitives/team.hpp"
#include "support/simulator/simulated_device.hpp"
#include "support/simulator/simulator.hpp"

#include <typeinfo>

namespace kograd::test {

/// Initialised at start-up, for every kernel that some code can launch.
template <class Kernel>
inline KernelRecord& record_of = add_kernel(typeid(Kernel), Kernel::max_threads, Kernel::registers);

}  // namespace kograd::test

namespace kograd::impl {

template <>
struct Teams<test::SimulatedGpu> {
  using Warp = test::SimulatedWarp;

  static Device device(test::SimulatedGpu /*space*/) { return test::simulated_device().device(); }

  template <class Kernel>
  static void launch(test::SimulatedGpu /*space*/, const char* label, const TeamLaunch& shape,
                     const Kernel& kernel) {
    if (shape.teams == 0) {
      return;
    }
    test::check_launch(label, test::record_of<Kernel>, shape.team_size, shape.scratch_bytes);
    if (Kokkos::Profiling::profileLibraryLoaded()) {
      std::uint64_t id = 0;
      Kokkos::Profiling::beginParallelFor(label, 0, &id);
      Kokkos::Profiling::endParallelFor(id);
    }
    if (test::simulated_device().runs_kernels) {
      test::simulate(shape.teams, shape.team_size, shape.scratch_bytes,
                     [&](const test::SimulatedTeam& team) { kernel(team); });
    }
  }
};

}  // namespace kograd::impl
