# The plans of the GPU kernels are always compiled: the tests run those kernels in a simulator too.
kograd_add_part(kograd_kron_plans WITHOUT_KOKKOS blocks.cpp problem.cpp strips.cpp gpu/plan.cpp)
kograd_add_part(kograd_kron kron.cpp)

if(KOGRAD_HOST_SPACES)
  kograd_add_part(kograd_kron_host WITHOUT_KOKKOS host/gradient.cpp host/product.cpp)
endif()
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_kron_gpu gpu/gradient.cpp gpu/product.cpp)
endif()

add_subdirectory(apply)
kograd_add_part(kograd_sparse_kron WITHOUT_KOKKOS sparse/checks.cpp sparse/large_pages.cpp)
