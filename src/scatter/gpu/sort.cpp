#include "scatter/gpu/sort.hpp"

namespace kograd::impl::gpu {

#define KOGRAD_INSTANTIATE(Space)                         \
  template void make_keys(const Space&, const KeysPlan&); \
  template void sort(const Space&, const SortPlan&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::gpu
