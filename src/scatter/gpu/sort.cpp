/// \file
/// The kernels that put points into the order of a route, and back.
#include "scatter/gpu/sort.hpp"
#include "scatter/gpu/transpose.hpp"
#include "scatter/gpu/verdicts.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                \
  template void make_keys(const TeamLauncher<Space>&, const KeysPlan&);          \
  template void sort(const TeamLauncher<Space>&, const SortPlan&);               \
  template void transpose(const TeamLauncher<Space>&, const TransposePlan&);     \
  template void read_verdicts(const TeamLauncher<Space>&, const ScatterProblem&, \
                              const VerdictsPlan&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
