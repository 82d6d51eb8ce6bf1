#include "scatter/gpu/segmented_reduce.hpp"

namespace kograd::impl::scatter::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                      \
  template void scatter_by_segments(const TeamLauncher<Space>&, const ScatterProblem&, \
                                    const SegmentParams&);                             \
  template void grad_by_segments(const TeamLauncher<Space>&, const ScatterProblem&,    \
                                 const SegmentParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::scatter::gpu
