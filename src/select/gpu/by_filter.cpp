#include "select/gpu/by_filter.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void select_by_filter(const Space&, const SelectProblem&, const FilterPlan&, std::byte*);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
