#include "select/gpu/sort_select.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space) \
  template void sort_select(const Space&, const SelectProblem&, bool);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
