kograd_add_part(kograd_scatter_plan WITHOUT_KOKKOS build.cpp engine.cpp replay.cpp staging.cpp)

# A fused multiply-add rounds once, so a backend that has them would give other bits.
if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_scatter_plan_host WITHOUT_KOKKOS host_kernels.cpp host_replay.cpp)
  target_compile_options(kograd_scatter_plan_host PRIVATE -ffp-contract=off)
endif()
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_scatter_plan_gpu gpu_kernels.cpp)
  target_compile_options(kograd_scatter_plan_gpu PRIVATE
    $<IF:$<BOOL:${KOGRAD_USES_NVCC}>,--fmad=false,-ffp-contract=off>)
endif()
