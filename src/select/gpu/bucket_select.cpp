#include "select/gpu/bucket_select.hpp"

namespace kograd::impl::select::gpu {

#define KOGRAD_INSTANTIATE(Space) template void bucket_select(const Space&, const SelectProblem&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select::gpu
