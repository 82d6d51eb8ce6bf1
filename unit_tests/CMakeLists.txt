# One executable for each execution space, kograd_test_<space>, with the CTest label <space>.
include(Harness.cmake)

foreach(space IN LISTS KOGRAD_TEST_SPACES)
  string(TOLOWER ${space} label)
  kograd_add_test_executable(kograd_test_${label} SPACE ${space})
endforeach()

kograd_add_test_sources(operators WITHOUT_KOKKOS SOURCES
  median/test_examples.cpp median/test_row_lengths.cpp)

foreach(regimes host gpu)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${regimes}/CMakeLists.txt)
    add_subdirectory(${regimes})
  endif()
endforeach()
