#include "select/gpu/by_network.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void select_by_network(const Space&, const SelectProblem&, bool);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
