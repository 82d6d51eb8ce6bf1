# The routes of the GPU engine, each forced in turn: on every GPU space, or else on a simulated GPU
# and, with the portable warps of one lane, on Serial.

function(kograd_add_route_tests)
  kograd_add_test_sources(scatter_gpu WITHOUT_KOKKOS ${ARGN} SOURCES test_routes.cpp)
  if(NOT KOGRAD_TYPES)
    kograd_add_test_sources(scatter_gpu_sums WITHOUT_KOKKOS ${ARGN} SOURCES test_long_sums.cpp)
  endif()
endfunction()

if(KOGRAD_GPU_SPACES)
  kograd_add_route_tests(SPACES ${KOGRAD_GPU_SPACES})
  kograd_add_test_sources(scatter_gpu_runner SPACES ${KOGRAD_GPU_SPACES} SOURCES runner.cpp)
  return()
endif()

# These kernels take far longer to optimise than to run.
set_source_files_properties(runner.cpp PROPERTIES
  COMPILE_DEFINITIONS KOGRAD_TEST_COMPILES_REGIMES COMPILE_OPTIONS -O0)

list(GET KOGRAD_HOST_SPACES 0 space)
string(TOLOWER ${space} label)
kograd_add_route_tests(EXECUTABLE kograd_test_simulated_gpu)
kograd_add_test_sources(scatter_gpu_simulated EXECUTABLE kograd_test_simulated_gpu SOURCES runner.cpp)
target_compile_definitions(kograd_test_scatter_gpu_simulated_${label} PRIVATE KOGRAD_TEST_SIMULATES_GPU)

if(space STREQUAL Serial)
  kograd_add_route_tests(SPACES Serial)
  kograd_add_test_sources(scatter_gpu_runner SPACES Serial SOURCES runner.cpp)
endif()
