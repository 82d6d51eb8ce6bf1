#include "scatter/gpu/elementwise.hpp"
#include "scatter/gpu/atomic_add.hpp"
#include "scatter/gpu/masks.hpp"
#include "scatter/gpu/sum.hpp"

namespace kograd::impl::scatter::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                                \
  template void transfer(const TeamLauncher<Space>&, const TransferParams&);                     \
  template void run_direct(const TeamLauncher<Space>&, const DirectParams&);                     \
  template void add_integers(const TeamLauncher<Space>&, const AtomicAddParams&);                \
  template void check_indices(const TeamLauncher<Space>&, const CheckParams&,                    \
                              const IndexErrorSink&);                                            \
  template void place_constants(const TeamLauncher<Space>&, const Constants&, Constants*);       \
  template void count_mask(const TeamLauncher<Space>&, const MaskParams&);                       \
  template void list_mask(const TeamLauncher<Space>&, const MaskParams&, const IndexErrorSink&); \
  template void sum(const TeamLauncher<Space>&, const ScatterProblem&, const LaunchSetup&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::scatter::gpu
