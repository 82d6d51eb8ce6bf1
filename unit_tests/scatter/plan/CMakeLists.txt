# ScatterPlan on every space, and where there is no GPU on a simulated one. Each is compared with
# the first host space.

kograd_add_test_sources(scatter_plan_runners SOURCES runners.cpp)
if(KOGRAD_HOST_SPACES)
  kograd_add_test_sources(scatter_plan WITHOUT_KOKKOS SOURCES test_replay.cpp)
endif()

if(NOT KOGRAD_TYPES)
  list(GET KOGRAD_TEST_SPACES -1 space)
  kograd_add_test_sources(scatter_plan_interface SPACES ${space} SOURCES test_interface.cpp)
endif()

if(TARGET kograd_test_simulated_gpu)
  list(GET KOGRAD_HOST_SPACES 0 space)
  string(TOLOWER ${space} label)
  kograd_add_test_sources(scatter_plan WITHOUT_KOKKOS EXECUTABLE kograd_test_simulated_gpu)
  kograd_add_test_sources(scatter_plan_simulated EXECUTABLE kograd_test_simulated_gpu
    SOURCES runners.cpp)
  target_compile_definitions(kograd_test_scatter_plan_simulated_${label}
    PRIVATE KOGRAD_TEST_SIMULATES_GPU)
endif()

# These kernels take far longer to optimise than to run.
if(KOGRAD_TEST_OPTIMISES_LESS)
  set_source_files_properties(runners.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
