# The routes of the GPU engine, each forced in turn: on every GPU space, or else on a simulated GPU.

if(KOGRAD_GPU_SPACES)
  set(where SPACES ${KOGRAD_GPU_SPACES})
else()
  set(where EXECUTABLE kograd_test_simulated_gpu)
  # These kernels take far longer to optimise than to run.
  set_source_files_properties(runner.cpp PROPERTIES
    COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU COMPILE_OPTIONS -O0)
endif()
kograd_add_test_sources(scatter_gpu WITHOUT_KOKKOS ${where} SOURCES test_routes.cpp)
kograd_add_test_sources(scatter_gpu_runner ${where} SOURCES runner.cpp)
if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(scatter_gpu_sums WITHOUT_KOKKOS ${where} SOURCES test_long_sums.cpp)
endif()
