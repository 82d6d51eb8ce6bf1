#include "select/gpu/network_select.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space) \
  template void network_select(const Space&, const SelectProblem&, bool);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
