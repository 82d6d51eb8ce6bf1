# One executable for each execution space, kograd_test_<space>, with the CTest label <space>.
# Further labels: `large` (tensors of over 2^31 elements, or 2^32 on a GPU) and `compile` (calls that must not).
# The Catch2 tag [quick] picks tests that are short enough for compute-sanitizer.
if(NOT KOGRAD_COMPILED_TYPES MATCHES "[fiu][0-9]")
  message(FATAL_ERROR "The tests need a real or integer type in KOGRAD_TYPES.")
endif()

include(Harness.cmake)

foreach(space IN LISTS KOGRAD_TEST_SPACES)
  string(TOLOWER ${space} label)
  kograd_add_test_executable(kograd_test_${label} SPACE ${space})
endforeach()

# For tests of code that all host spaces share: the last of those, and the GPUs.
set(KOGRAD_TEST_UNLIKE_SPACES ${KOGRAD_GPU_SPACES})
if(KOGRAD_HOST_SPACES)
  list(GET KOGRAD_HOST_SPACES -1 host)
  list(PREPEND KOGRAD_TEST_UNLIKE_SPACES ${host})
endif()

kograd_add_test_sources(tool_events SPACES ${KOGRAD_TEST_UNLIKE_SPACES} SOURCES
  support/tool_events.cpp)

if(KOGRAD_TYPES)
  message(STATUS "kograd: KOGRAD_TYPES leaves out the tests that name their element types")
else()
  kograd_add_test_sources(checkers WITHOUT_KOKKOS SOURCES
    support/test_check.cpp support/test_scatter_check.cpp)
  foreach(space IN LISTS KOGRAD_TEST_SPACES)
    string(TOLOWER ${space} label)
    kograd_add_test_run(kograd_test_${label}_large kograd_test_${label} "[large]"
                        THREADS ${KOGRAD_TEST_THREADS} LABELS large)
    set_tests_properties(kograd_test_${label}_large PROPERTIES RUN_SERIAL ON)
  endforeach()
endif()

# The tests of GPU kernels pass ${KOGRAD_TEST_ON_GPU} to kograd_add_test_sources. They then run on
# the GPU spaces, or else on a simulated GPU, which has an executable of its own.
if(KOGRAD_GPU_SPACES)
  set(KOGRAD_TEST_ON_GPU SPACES ${KOGRAD_GPU_SPACES})
else()
  list(GET KOGRAD_HOST_SPACES 0 space)
  kograd_add_test_executable(kograd_test_simulated_gpu SPACE ${space} ONE_THREAD)
  set(KOGRAD_TEST_ON_GPU EXECUTABLE kograd_test_simulated_gpu)
  kograd_add_test_sources(gpu_simulator ${KOGRAD_TEST_ON_GPU} SOURCES
    support/simulator/simulated_device.cpp support/simulator/simulator.cpp support/tool_events.cpp)
  set_source_files_properties(support/simulator/simulator.cpp PROPERTIES COMPILE_OPTIONS -O2)

  # Never built. It gives clang-tidy the flags for the tests that need a real GPU.
  kograd_add_test_objects(kograd_test_gpu_linted ${space}
    core/test_streams.cpp primitives/test_launches.cpp)
  set_target_properties(kograd_test_gpu_linted PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_definitions(kograd_test_gpu_linted PRIVATE KOGRAD_TEST_SIMULATES_GPU)
endif()

# These folders mirror those of src/. Tests that cross the families are in integration/.
add_subdirectory(primitives)
add_subdirectory(core)
add_subdirectory(select)
add_subdirectory(scatter)
add_subdirectory(kron)
add_subdirectory(integration)
if(KOGRAD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
if(KOGRAD_ENABLE_C AND KOGRAD_HOST_SPACES AND NOT KOGRAD_TYPES)
  add_subdirectory(capi)
  add_subdirectory(fuzz)
endif()
