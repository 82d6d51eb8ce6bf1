# The plans of the GPU regimes are always compiled: the tests run those regimes on hosts too.
kograd_add_part(kograd_select_checks WITHOUT_KOKKOS problem.cpp gpu/plan.cpp)
kograd_add_part(kograd_select median.cpp)

if(KOGRAD_HOST_SPACES)
  add_subdirectory(host)
endif()
if(KOGRAD_GPU_SPACES)
  add_subdirectory(gpu)
endif()
