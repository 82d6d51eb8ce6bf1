# The routes of the GPU engine, each forced in turn: on every GPU space, or else on a simulated GPU.

if(NOT KOGRAD_GPU_SPACES)
  # These kernels take far longer to optimise than to run.
  set_source_files_properties(runner.cpp PROPERTIES
    COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU COMPILE_OPTIONS -O0)
endif()
kograd_add_test_sources(scatter_gpu WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU} SOURCES test_routes.cpp)
kograd_add_test_sources(scatter_gpu_runner ${KOGRAD_TEST_ON_GPU} SOURCES runner.cpp)
if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(scatter_gpu_sums WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU} SOURCES test_long_sums.cpp)
  if(NOT KOGRAD_GPU_SPACES)
    kograd_add_test_sources(scatter_gpu_workloads WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU}
      SOURCES test_workload_routes.cpp)
  endif()
endif()
