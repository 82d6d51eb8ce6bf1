#include "scatter/gpu/tiles.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                   \
  template void scatter_in_tiles(const TeamLauncher<Space>&, const ScatterProblem&, \
                                 const TilePlan&);                                  \
  template void share_in_tiles(const TeamLauncher<Space>&, const ScatterProblem&, const TilePlan&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
