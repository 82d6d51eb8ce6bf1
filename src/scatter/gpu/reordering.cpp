/// \file
/// The kernels that put points into the order of a route, and back.
#include "scatter/gpu/gather_grads.hpp"
#include "scatter/gpu/keys.hpp"
#include "scatter/gpu/transpose.hpp"

namespace kograd::impl::scatter::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                      \
  template void make_keys(const TeamLauncher<Space>&, const KeysParams&);              \
  template void transpose(const TeamLauncher<Space>&, const TransposeParams&);         \
  template void gather_target_grads(const TeamLauncher<Space>&, const ScatterProblem&, \
                                    const GatherGradsParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::scatter::gpu
