#include "scatter/gpu/streams.hpp"
#include "scatter/gpu/masks.hpp"
#include "scatter/gpu/sum.hpp"
#include "scatter/gpu/tally.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                              \
  template void transfer(const TeamLauncher<Space>&, const TransferPlan&);                     \
  template void go_directly(const TeamLauncher<Space>&, const DirectPlan&);                    \
  template void tally(const TeamLauncher<Space>&, const TallyPlan&);                           \
  template void check_indices(const TeamLauncher<Space>&, const CheckPlan&,                    \
                              const IndexErrorSink&);                                          \
  template void place_constants(const TeamLauncher<Space>&, const Constants&, Constants*);     \
  template void count_mask(const TeamLauncher<Space>&, const MaskPlan&);                       \
  template void list_mask(const TeamLauncher<Space>&, const MaskPlan&, const IndexErrorSink&); \
  template void sum(const TeamLauncher<Space>&, const ScatterProblem&, const Setting&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
