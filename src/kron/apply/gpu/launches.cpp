#include "kron/apply/gpu/launches.hpp"

namespace kograd::impl::kron::apply::gpu {

#define KOGRAD_INSTANTIATE(Space) template class GpuEngine<Space>;
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::kron::apply::gpu
