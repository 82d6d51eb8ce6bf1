#include "select/gpu/gradient.hpp"

namespace kograd::impl {

#define KOGRAD_INSTANTIATE(Space)                                                             \
  template void share_gradient(const Space&, const GradProblem&, const GradPlan&, std::byte*, \
                               const IndexErrorSink&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
