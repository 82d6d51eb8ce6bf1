# The median's GPU regimes, each forced in turn: on the GPU spaces; on one host space, whose warps
# have one lane; and on a simulated GPU with warps of 32.

option(KOGRAD_TEST_GPU_REGIMES_ON_HOST "Also run the median's GPU regimes on a host space" ON)

set(spaces ${KOGRAD_GPU_SPACES})
set(host "")
if(KOGRAD_HOST_SPACES AND KOGRAD_TEST_GPU_REGIMES_ON_HOST)
  # The one with threads, if any: it runs with teams of one and of two.
  list(GET KOGRAD_HOST_SPACES -1 host)
  list(APPEND spaces ${host})
endif()
kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS SPACES ${spaces}
  SOURCES test_forced_regimes.cpp test_key_bins.cpp test_plans.cpp)
kograd_add_test_sources(gpu_launchers SPACES ${spaces} SOURCES launchers_on_space.cpp)
if(host)
  string(TOLOWER ${host} label)
  target_compile_definitions(kograd_test_gpu_launchers_${label} PRIVATE KOGRAD_TEST_COMPILES_REGIMES)
endif()

if(KOGRAD_HOST_SPACES AND NOT KOGRAD_GPU_SPACES)
  list(GET KOGRAD_HOST_SPACES 0 space)
  kograd_add_test_executable(kograd_test_simulated_gpu SPACE ${space} ONE_THREAD)
  kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS EXECUTABLE kograd_test_simulated_gpu
    SOURCES test_forced_regimes.cpp test_key_bins.cpp test_plans.cpp)
  kograd_add_test_sources(gpu_simulator EXECUTABLE kograd_test_simulated_gpu
    SOURCES launchers_simulated.cpp simulator.cpp)
  set_source_files_properties(simulator.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
