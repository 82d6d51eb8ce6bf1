#include "scatter/gpu/tiles.hpp"

namespace kograd::impl::scatter::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                   \
  template void scatter_in_tiles(const TeamLauncher<Space>&, const ScatterProblem&, \
                                 const TileParams&);                                \
  template void grad_in_tiles(const TeamLauncher<Space>&, const ScatterProblem&, const TileParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::scatter::gpu
