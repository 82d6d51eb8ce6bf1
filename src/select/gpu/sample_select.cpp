#include "select/gpu/sample_select.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                            \
  template void sample_select(const Space&, const SelectProblem&, const SampleSelectParams&, \
                              std::byte*);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
