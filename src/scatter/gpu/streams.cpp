#include "scatter/gpu/streams.hpp"
#include "scatter/gpu/masks.hpp"
#include "scatter/gpu/sum.hpp"
#include "scatter/gpu/tally.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                     \
  template void transfer(const Space&, const TransferPlan&);                          \
  template void go_directly(const Space&, const DirectPlan&);                         \
  template void tally(const Space&, const TallyPlan&);                                \
  template void check_indices(const Space&, const CheckPlan&, const IndexErrorSink&); \
  template void place_constants(const Space&, const Constants&, Constants*);          \
  template void count_mask(const Space&, const MaskPlan&);                            \
  template void list_mask(const Space&, const MaskPlan&, const IndexErrorSink&);      \
  template void sum(const Space&, const ScatterProblem&, const Setting&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
