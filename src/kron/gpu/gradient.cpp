#include "kron/gpu/gradient.hpp"

namespace kograd::impl::kron::gpu {

#define KOGRAD_INSTANTIATE(Space) \
  template void gradient(const Space&, const GradientParams&, std::byte*);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::kron::gpu
