#include "select/gpu/gradient.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space)                                                               \
  template void store_gradient(const Space&, const GradProblem&, const GradParams&, std::byte*, \
                               const IndexErrorSink&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
