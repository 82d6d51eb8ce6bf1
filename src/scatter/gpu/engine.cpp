#include "scatter/gpu/engine.hpp"

namespace kograd::impl {

template <class ExecSpace>
void run_on_gpu_engine(Call<ExecSpace>& call, const EngineTask& task) {
  gpu::GpuEngine<ExecSpace> engine(call.space(), call, {});
  task(engine);
}

#define KOGRAD_INSTANTIATE(Space) template void run_on_gpu_engine(Call<Space>&, const EngineTask&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
