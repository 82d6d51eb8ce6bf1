#include "scatter/gpu/plan_replay.hpp"

namespace kograd::impl::scatter::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                              \
  template void replay(const TeamLauncher<Space>&, const ScatterProblem&, const PlannedIndex&, \
                       const LaunchSetup&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::scatter::gpu
