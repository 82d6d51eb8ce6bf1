# The median's GPU regimes, each forced in turn: on the GPU spaces, or else on a simulated GPU. The
# other families add their tests to the simulator's executable too.

if(KOGRAD_GPU_SPACES)
  set(where SPACES ${KOGRAD_GPU_SPACES})
  kograd_add_test_sources(gpu_launches ${where} SOURCES test_launches.cpp)
  if(Cuda IN_LIST KOGRAD_GPU_SPACES AND NOT KOGRAD_TYPES)
    kograd_add_test_sources(gpu_streams SPACES Cuda SOURCES test_streams.cpp)
  endif()
else()
  list(GET KOGRAD_HOST_SPACES 0 space)
  kograd_add_test_executable(kograd_test_simulated_gpu SPACE ${space} ONE_THREAD)
  set(where EXECUTABLE kograd_test_simulated_gpu)
  kograd_add_test_sources(gpu_simulator ${where} SOURCES simulated_device.cpp simulator.cpp)
  set_source_files_properties(simulator.cpp PROPERTIES COMPILE_OPTIONS -O2)
  set_source_files_properties(launchers.cpp PROPERTIES COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU)
  if(NOT KOGRAD_TYPES)
    kograd_add_test_sources(gpu_limits WITHOUT_KOKKOS ${where} SOURCES test_device_limits.cpp)
  endif()
  # Never built. It gives clang-tidy the flags for the tests that need a real GPU.
  kograd_add_test_objects(kograd_test_gpu_linted ${space} test_launches.cpp test_streams.cpp)
  set_target_properties(kograd_test_gpu_linted PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_definitions(kograd_test_gpu_linted PRIVATE KOGRAD_TEST_SIMULATES_GPU)
endif()
kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS ${where}
  SOURCES test_forced_regimes.cpp test_key_bins.cpp test_plans.cpp)
kograd_add_test_sources(gpu_launchers ${where} SOURCES launchers.cpp)
