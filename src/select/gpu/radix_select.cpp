#include "select/gpu/radix_select.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space) \
  template void radix_select(const Space&, const SelectProblem&, const RadixSelectParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
