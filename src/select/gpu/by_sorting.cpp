#include "select/gpu/by_sorting.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void select_by_sorting(const Space&, const SelectProblem&, bool);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
