# The GPU's launch parameters are always compiled, because the tests also run its kernels in a
# simulator.
kograd_add_part(kograd_kron_apply_params WITHOUT_KOKKOS
  blas.cpp problem.cpp schedule.cpp steps.cpp gpu/gemm_params.cpp gpu/program.cpp)
kograd_add_part(kograd_kron_apply kron_apply.cpp)
if(KOGRAD_ENABLE_KOKKOSKERNELS)
  target_link_libraries(kograd_kron_apply PRIVATE Kokkos::kokkoskernels)
endif()

if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_kron_apply_host WITHOUT_KOKKOS host/engine.cpp)
  kograd_add_kron_simd_part(kograd_kron_apply_kernels fast host/kernels.cpp)
endif()
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_kron_apply_gpu gpu/launches.cpp)
endif()
