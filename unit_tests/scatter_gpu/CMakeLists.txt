# The routes of the GPU engine, each forced in turn: on every GPU space, or else on a simulated GPU.

if(KOGRAD_GPU_SPACES)
  kograd_add_test_sources(scatter_gpu WITHOUT_KOKKOS SPACES ${KOGRAD_GPU_SPACES}
    SOURCES test_routes.cpp)
  kograd_add_test_sources(scatter_gpu_runner SPACES ${KOGRAD_GPU_SPACES} SOURCES runner.cpp)
elseif(TARGET kograd_test_simulated_gpu)
  kograd_add_test_sources(scatter_gpu WITHOUT_KOKKOS EXECUTABLE kograd_test_simulated_gpu
    SOURCES test_routes.cpp)
  kograd_add_test_sources(scatter_gpu_runner EXECUTABLE kograd_test_simulated_gpu SOURCES runner.cpp)
  # These kernels take far longer to optimise than to run.
  set_source_files_properties(runner.cpp PROPERTIES
    COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU COMPILE_OPTIONS -O0)
endif()
