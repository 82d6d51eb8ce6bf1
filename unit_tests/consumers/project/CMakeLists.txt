# A project that uses kograd: from KOGRAD_CHECKOUT if that is given, else installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(KOGRAD_CHECKOUT)
  if(KOKKOS_CHECKOUT)
    add_subdirectory("${KOKKOS_CHECKOUT}" kokkos)
  else()
    find_package(Kokkos REQUIRED)
  endif()
  add_subdirectory("${KOGRAD_CHECKOUT}" kograd)

  if(KOGRAD_ENABLE_TESTS OR CMAKE_BUILD_TYPE)
    message(FATAL_ERROR "As a subproject, kograd switched on its tests or chose the build type.")
  endif()
else()
  find_package(kograd 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kograd::kograd)
target_compile_definitions(consumer PRIVATE CONSUMER_SPACE=Kokkos::${CONSUMER_SPACE})

# Must not compile against a build that lacks f64.
add_library(consumer_of_doubles OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(consumer_of_doubles PRIVATE kograd::kograd)
target_compile_definitions(consumer_of_doubles PRIVATE CONSUMER_SPACE=Kokkos::${CONSUMER_SPACE}
                           CONSUMER_VALUE=double)
