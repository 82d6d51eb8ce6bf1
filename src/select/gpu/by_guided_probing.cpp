#include "select/gpu/by_guided_probing.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void select_by_guided_probing(const Space&, const SelectProblem&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
