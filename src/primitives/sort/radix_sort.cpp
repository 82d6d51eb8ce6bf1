#include "primitives/sort/radix_sort.hpp"

#include <kograd/config.hpp>

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void radix_sort(const TeamLauncher<Space>&, const SortParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
