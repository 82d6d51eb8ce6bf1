cmake_minimum_required(VERSION 3.22)
project(kograd VERSION 0.1.0 LANGUAGES CXX)

option(KOGRAD_ENABLE_TESTS "Build the unit tests (needs Catch2)" OFF)
option(KOGRAD_ENABLE_HIGHWAY "Use Highway for SIMD on the CPU" OFF)
option(KOGRAD_ENABLE_WERROR "Treat warnings in kograd's own code as errors" OFF)

include(cmake/Kokkos.cmake)
include(cmake/Narrowing.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
if(KOGRAD_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
