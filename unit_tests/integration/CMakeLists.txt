# Tests that cross the families. The project's own CMakeLists.txt adds consumers/ and compile_time/.

if(NOT KOGRAD_TYPES)
  add_subdirectory(guest)
  add_subdirectory(interface)
  if(NOT KOGRAD_GPU_SPACES)
    kograd_add_test_sources(gpu_limits WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU}
      SOURCES test_device_limits.cpp)
  endif()
endif()
add_subdirectory(public)
