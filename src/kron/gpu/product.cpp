#include "kron/gpu/product.hpp"

namespace kograd::impl::kron::gpu {

#define KOGRAD_INSTANTIATE(Space) template void product(const Space&, const ProductParams&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::kron::gpu
