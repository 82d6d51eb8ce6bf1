# The GPU regimes, each forced in turn: on every space, where hosts have warps of one lane, and on a
# simulated GPU with warps of 32.

kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS SOURCES test_forced_regimes.cpp test_plans.cpp)
kograd_add_test_sources(gpu_launchers SOURCES launchers_on_space.cpp)
foreach(space IN LISTS KOGRAD_HOST_SPACES)
  string(TOLOWER ${space} label)
  target_compile_definitions(kograd_test_gpu_launchers_${label} PRIVATE KOGRAD_TEST_COMPILES_REGIMES)
endforeach()

# On a host these kernels take far longer to optimise than to run.
if(NOT KOGRAD_GPU_SPACES)
  set_source_files_properties(launchers_on_space.cpp launchers_simulated.cpp
                              PROPERTIES COMPILE_OPTIONS -Og)
endif()

if(KOGRAD_HOST_SPACES AND NOT KOGRAD_GPU_SPACES)
  list(GET KOGRAD_HOST_SPACES 0 space)
  kograd_add_test_executable(kograd_test_simulated_gpu SPACE ${space} ONE_THREAD)
  kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS EXECUTABLE kograd_test_simulated_gpu)
  kograd_add_test_sources(gpu_simulator EXECUTABLE kograd_test_simulated_gpu
    SOURCES launchers_simulated.cpp simulator.cpp)
endif()
