# The test harness, and the functions that add tests to it.

find_package(Catch2 3 QUIET)
if(NOT Catch2_FOUND)
  find_package(Catch2 2.13 REQUIRED)
endif()

set(KOGRAD_TEST_SPACES ${KOGRAD_HOST_SPACES} ${KOGRAD_GPU_SPACES})

# More than one, and odd, so that work does not divide evenly.
set(KOGRAD_TEST_THREADS 3 CACHE STRING "OpenMP and Threads tests run with one thread and with this many")

# Off by default: compiler caches and clang-tidy cannot use a precompiled header.
option(KOGRAD_TEST_PRECOMPILE "Precompile Catch2's header for the tests" OFF)

# Test cases take far longer to optimise than to run. nvcc has no -Og.
set(KOGRAD_TEST_OPTIMISES_LESS OFF)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM" AND NOT KOGRAD_USES_NVCC)
  set(KOGRAD_TEST_OPTIMISES_LESS ON)
endif()

# kograd_add_test_objects(target space sources...) makes an object library. Its files see `space`
# as TestSpace (support/test_space.hpp); if `space` is empty, they include no Kokkos header.
function(kograd_add_test_objects target space)
  add_library(${target} OBJECT ${ARGN})
  kograd_set_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/unit_tests)
  target_compile_definitions(${target} PRIVATE KOGRAD_CATCH_VERSION=${Catch2_VERSION_MAJOR})
  target_link_libraries(${target} PRIVATE kograd_internal_headers Catch2::Catch2)
  if(space)
    target_compile_definitions(${target} PRIVATE KOGRAD_TEST_SPACE=${space})
    target_link_libraries(${target} PRIVATE Kokkos::kokkos)
    if("SYCL" IN_LIST KOGRAD_KOKKOS_DEVICES)
      # The pass for the device takes the variables that register Catch2's tests for unused.
      target_compile_options(${target} PRIVATE -Wno-unused-variable)
    endif()
  else()
    kograd_compile_without_kokkos(${target})
  endif()
endfunction()

# Sets `result` to the files of `target` that are not test cases, which are named test_*.cpp. With
# Kokkos they launch kernels; without it they are references and checkers.
function(kograd_list_test_helpers target result)
  get_target_property(files ${target} SOURCES)
  list(FILTER files EXCLUDE REGEX "(^|/)test_[^/]*$")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Shortens the compiling of `target`. References and checkers run for long enough to be worth -O1.
function(kograd_compile_cases_quickly target without_kokkos)
  if(NOT KOGRAD_TEST_OPTIMISES_LESS)
    return()
  endif()
  kograd_list_test_helpers(${target} helpers)
  if(without_kokkos OR helpers)
    target_compile_options(${target} PRIVATE -Og)
  else()
    target_compile_options(${target} PRIVATE -O0)
  endif()
  if(without_kokkos)
    set_property(SOURCE ${helpers} APPEND PROPERTY COMPILE_OPTIONS -O1)
    set_property(SOURCE ${helpers} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    if(KOGRAD_TEST_PRECOMPILE)
      target_precompile_headers(${target} REUSE_FROM kograd_test_precompiled)
    endif()
  endif()
endfunction()

# kograd_add_test_sources(name [WITHOUT_KOKKOS] [SPACES spaces...] [LIBRARIES targets...]
#                         [EXECUTABLE target] SOURCES files...)
# adds tests to the executables of SPACES (default: all), or to EXECUTABLE. They are compiled for
# each space, as kograd_test_<name>_<space>; or WITHOUT_KOKKOS, once, as kograd_test_<name>.
function(kograd_add_test_sources name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WITHOUT_KOKKOS EXECUTABLE "SPACES;LIBRARIES;SOURCES")
  if(arg_EXECUTABLE)
    get_target_property(arg_SPACES ${arg_EXECUTABLE} KOGRAD_TEST_SPACE)
  elseif(NOT arg_SPACES AND NOT "SPACES" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_SPACES ${KOGRAD_TEST_SPACES})
  endif()
  foreach(space IN LISTS arg_SPACES)
    string(TOLOWER ${space} label)
    set(objects kograd_test_${name}_${label})
    if(arg_WITHOUT_KOKKOS)
      set(objects kograd_test_${name})
      set(space "")
    endif()
    if(NOT TARGET ${objects})
      kograd_add_test_objects(${objects} "${space}" ${arg_SOURCES})
      target_link_libraries(${objects} PRIVATE ${arg_LIBRARIES})
      kograd_compile_cases_quickly(${objects} ${arg_WITHOUT_KOKKOS})
      kograd_list_test_helpers(${objects} launchers)
      if(space AND launchers)
        target_compile_options(${objects} PRIVATE ${KOGRAD_SANITIZER_OPTIONS})
      endif()
    endif()
    set(executable kograd_test_${label})
    if(arg_EXECUTABLE)
      set(executable ${arg_EXECUTABLE})
    endif()
    target_link_libraries(${executable} PRIVATE ${objects})
  endforeach()
endfunction()

# kograd_add_test_run(name executable filter [THREADS count] [LABELS labels...]) registers the
# Catch2 tests that match `filter`, under the label of the executable's space and LABELS.
function(kograd_add_test_run name executable filter)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" THREADS LABELS)
  get_target_property(space ${executable} KOGRAD_TEST_SPACE)
  string(TOLOWER ${space} label)
  list(APPEND arg_LABELS ${label})
  if(NOT arg_THREADS)
    set(arg_THREADS 1)
  endif()
  set(variable OMP_NUM_THREADS)
  if(space STREQUAL Threads)
    set(variable KOKKOS_NUM_THREADS)
  endif()
  add_test(NAME ${name} COMMAND ${executable} ${filter})
  # Threads that spin or are pinned make a run crawl where they outnumber the free cores.
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" ENVIRONMENT
    "${variable}=${arg_THREADS};OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")
endfunction()

# kograd_add_test_executable(target SPACE space) makes an executable with the harness and no test
# yet, and registers all its tests but those tagged [large]; with ONE_THREAD, only for one thread.
function(kograd_add_test_executable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg ONE_THREAD SPACE "")
  string(TOLOWER ${arg_SPACE} label)
  add_executable(${target})
  set_target_properties(${target} PROPERTIES KOGRAD_TEST_SPACE ${arg_SPACE})
  target_link_libraries(${target} PRIVATE kograd_test_harness kograd_test_backend_${label} kograd)
  set(on_one_thread "~[large]")
  if(arg_SPACE MATCHES "OpenMP|Threads" AND NOT arg_ONE_THREAD)
    kograd_add_test_run(${target}_threads ${target} "~[large]" THREADS ${KOGRAD_TEST_THREADS})
    if(Serial IN_LIST KOGRAD_TEST_SPACES)
      # One thread runs the code that Serial does.
      set(on_one_thread "[quick]~[large]")
    endif()
  endif()
  kograd_add_test_run(${target} ${target} "${on_one_thread}")
endfunction()

kograd_add_test_objects(kograd_test_harness ""
  support/reference/array.cpp support/reference/element.cpp support/reference/number.cpp
  support/reference/scatter.cpp support/reference/selection.cpp support/reference/targets.cpp
  support/check.cpp support/holes.cpp support/main.cpp support/memory.cpp support/patterns.cpp
  support/random_array.cpp support/random_indices.cpp support/repeated_array.cpp
  support/scatter_case.cpp support/scatter_sweep.cpp support/stored_array.cpp
  support/stored_scatter.cpp support/sweep.cpp)

foreach(space IN LISTS KOGRAD_TEST_SPACES)
  string(TOLOWER ${space} label)
  kograd_add_test_objects(kograd_test_backend_${label} ${space} support/backend.cpp)
endforeach()

if(KOGRAD_TEST_OPTIMISES_LESS)
  target_compile_options(kograd_test_harness PRIVATE -O1)
  # This file holds all of Catch2 2, which is neither under test nor slow.
  set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")

  if(KOGRAD_TEST_PRECOMPILE)
    file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
    kograd_add_test_objects(kograd_test_precompiled "" ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
    target_compile_options(kograd_test_precompiled PRIVATE -Og)
    target_precompile_headers(kograd_test_precompiled PRIVATE
      support/catch.hpp <algorithm> <complex> <functional> <map> <numeric> <optional> <variant>)
  endif()
endif()
