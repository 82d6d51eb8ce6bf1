# The launch parameters of the GPU regimes are always compiled: the tests run those regimes on hosts too.
kograd_add_part(kograd_select_checks WITHOUT_KOKKOS
  grad_problem.cpp problem.cpp reduction.cpp option_checks.cpp gpu/params.cpp)
kograd_add_part(kograd_select dispatch.cpp operators.cpp)

if(KOGRAD_HOST_SPACES)
  add_subdirectory(host)
endif()
if(KOGRAD_GPU_SPACES)
  add_subdirectory(gpu)
endif()
