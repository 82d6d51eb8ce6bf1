#include "select/gpu/by_team.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space) \
  template void select_by_team(const Space&, const SelectProblem&, const TeamPlan&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
