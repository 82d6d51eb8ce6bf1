#include "scatter/plan/gpu_kernels.hpp"

namespace kograd::impl::planned {

template <class ExecSpace>
std::unique_ptr<Kernels> gpu_kernels(Call<ExecSpace>& call) {
  return std::make_unique<GpuKernels<ExecSpace>>(
      call.space(), gpu::Tuning(),
      [&call](const std::size_t bytes) { return call.workspace(bytes); });
}

#define KOGRAD_INSTANTIATE(Space) template std::unique_ptr<Kernels> gpu_kernels(Call<Space>&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::planned
