#include "scatter/gpu/runs.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                  \
  template void scatter_in_runs(const TeamLauncher<Space>&, const ScatterProblem&, \
                                const RunPlan&);                                   \
  template void share_in_runs(const TeamLauncher<Space>&, const ScatterProblem&, const RunPlan&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
