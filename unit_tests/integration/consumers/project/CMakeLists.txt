# A project that uses kograd: from KOGRAD_CHECKOUT or KOGRAD_GIT_URL if one is given, else installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(KOGRAD_CHECKOUT OR KOGRAD_GIT_URL)
  if(KOKKOS_CHECKOUT)
    add_subdirectory("${KOKKOS_CHECKOUT}" kokkos)
  else()
    find_package(Kokkos REQUIRED)
  endif()

  set(build_type "${CMAKE_BUILD_TYPE}")
  if(KOGRAD_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(kograd GIT_REPOSITORY "${KOGRAD_GIT_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(kograd)
  else()
    add_subdirectory("${KOGRAD_CHECKOUT}" kograd)
  endif()
  if(KOGRAD_ENABLE_TESTS OR NOT "${CMAKE_BUILD_TYPE}" STREQUAL "${build_type}")
    message(FATAL_ERROR "As a subproject, kograd switched on its tests or chose the build type.")
  endif()
else()
  find_package(kograd 0.0.1 REQUIRED)  # A later release serves whoever asks for an earlier one.
  find_package(kograd 0.1 REQUIRED)
  foreach(name kograd_ENABLE_C kograd_ENABLE_HIGHWAY kograd_ENABLE_KOKKOSKERNELS kograd_ENABLE_MPI
          kograd_LIBRARY_TYPE kograd_PREFIX kograd_SPACES kograd_TYPES)
    if(NOT DEFINED ${name})
      message(FATAL_ERROR "The package does not set ${name}.")
    endif()
  endforeach()
endif()

get_target_property(type kograd::kograd TYPE)
if(NOT type STREQUAL EXPECTED_LIBRARY_TYPE AND DEFINED EXPECTED_LIBRARY_TYPE)
  message(FATAL_ERROR "kograd is a ${type}, not a ${EXPECTED_LIBRARY_TYPE}.")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kograd::kograd)
target_compile_definitions(consumer PRIVATE CONSUMER_SPACE=Kokkos::${CONSUMER_SPACE})

if(kograd_ENABLE_C AND kograd_ENABLE_MPI)
  add_executable(optional_parts optional_parts.cpp)
  target_link_libraries(optional_parts PRIVATE kograd::kograd)
  target_compile_definitions(optional_parts PRIVATE CONSUMER_SPACE=Kokkos::${CONSUMER_SPACE})
endif()

# Must not compile against a build that lacks f64.
add_library(consumer_of_doubles OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(consumer_of_doubles PRIVATE kograd::kograd)
target_compile_definitions(consumer_of_doubles PRIVATE CONSUMER_SPACE=Kokkos::${CONSUMER_SPACE}
                           CONSUMER_VALUE=double)
