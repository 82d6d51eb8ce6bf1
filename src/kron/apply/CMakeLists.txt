# The programs of the GPU kernels are always compiled: the tests run them in a simulator too.
kograd_add_part(kograd_kron_apply_plans WITHOUT_KOKKOS
  blas.cpp problem.cpp schedule.cpp steps.cpp gpu/program.cpp)
kograd_add_part(kograd_kron_apply kron_apply.cpp)
if(KOGRAD_ENABLE_KOKKOSKERNELS)
  target_link_libraries(kograd_kron_apply PRIVATE Kokkos::kokkoskernels)
  target_compile_definitions(kograd_kron_apply PRIVATE KOGRAD_ENABLE_KOKKOSKERNELS)
endif()

if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_kron_apply_host WITHOUT_KOKKOS host/engine.cpp host/strips.cpp)
  kograd_add_part(kograd_kron_apply_kernels WITHOUT_KOKKOS host/kernels.cpp)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Without extensions, newer compilers no longer fuse a product with its sum by themselves.
    target_compile_options(kograd_kron_apply_kernels PRIVATE -ffp-contract=fast)
  endif()
  if(KOGRAD_ENABLE_HIGHWAY)
    target_link_libraries(kograd_kron_apply_kernels PRIVATE hwy::hwy)
    target_compile_definitions(kograd_kron_apply_kernels PRIVATE KOGRAD_ENABLE_HIGHWAY)
  endif()
endif()
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_kron_apply_gpu gpu/launches.cpp)
endif()
