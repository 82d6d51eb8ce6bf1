# kograd_add_example(name [SOURCES files...] [TYPES types...] [OUTPUT regex] [COMMAND words...]
#                    [LABELS labels...]) adds a program, by default from name.cpp, and its test.
# It is left out unless the default space is compiled with TYPES. The test runs COMMAND, by default
# the program, and passes by the exit status or else if what it prints matches OUTPUT.
function(kograd_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "SOURCES;TYPES;COMMAND;LABELS")
  foreach(type IN LISTS arg_TYPES)
    if(NOT type IN_LIST KOGRAD_COMPILED_TYPES OR NOT KOGRAD_DEFAULT_SPACE IN_LIST KOGRAD_COMPILED_SPACES)
      message(STATUS "kograd: ${name} is left out, as it needs ${type} on ${KOGRAD_DEFAULT_SPACE}")
      return()
    endif()
  endforeach()

  if(arg_SOURCES)
    add_executable(${name} ${arg_SOURCES})
    target_compile_options(${name} PRIVATE -Wall -Wextra $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
  else()
    add_executable(${name} ${name}.cpp)
    kograd_set_compile_options(${name})
  endif()
  target_link_libraries(${name} PRIVATE kograd::kograd)

  if(KOGRAD_ENABLE_TESTS)
    if(NOT arg_COMMAND)
      set(arg_COMMAND ${name})
    endif()
    add_test(NAME example.${name} COMMAND ${arg_COMMAND})
    list(APPEND arg_LABELS examples)
    # Threads that spin or are pinned make a run crawl where they outnumber the free cores.
    set(environment OMP_NUM_THREADS=2 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive
        ${KOGRAD_MPI_TEST_ENVIRONMENT})
    set_tests_properties(example.${name} PROPERTIES LABELS "${arg_LABELS}"
                         ENVIRONMENT "${environment}")
    if(arg_OUTPUT)
      set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_OUTPUT}")
    endif()
  endif()
endfunction()

if(KOGRAD_ENABLE_EXAMPLES)
  kograd_add_example(median_gradient TYPES f64
                     OUTPUT "medians 5 6\ngradient of row 0: 0\\.5 0 0\\.5 0\n$")
  kograd_add_example(quartiles TYPES f64 OUTPUT "10 20 40 of 5\n5 6 7 of 3\n$")
  kograd_add_example(median_filter)
  kograd_add_example(particle_deposit TYPES f64 i32
                     COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:particle_deposit>
                             -P ${CMAKE_CURRENT_SOURCE_DIR}/check_thread_counts.cmake)
  kograd_add_example(nearest_kronecker TYPES f64)
  kograd_add_example(adjoint_chain TYPES f64)
  if(KOGRAD_ENABLE_KOKKOSKERNELS)
    kograd_add_example(laplacian TYPES f64)
  endif()

  if(KOGRAD_ENABLE_MPI)
    kograd_add_example(tour TYPES f64 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
                       ${MPIEXEC_PREFLAGS} $<TARGET_FILE:tour> ${MPIEXEC_POSTFLAGS})
    set_source_files_properties(tour.cpp PROPERTIES COMPILE_DEFINITIONS TOUR_WITH_MPI)
  else()
    kograd_add_example(tour TYPES f64)
  endif()
endif()

if(KOGRAD_ENABLE_C AND KOGRAD_HOST_SPACES AND "f64" IN_LIST KOGRAD_COMPILED_TYPES)
  if(KOGRAD_ENABLE_EXAMPLES)
    add_subdirectory(c)
  endif()
  if(KOGRAD_ENABLE_FORTRAN)
    add_subdirectory(fortran)
  endif()
endif()

if(KOGRAD_ENABLE_NETCDF)
  add_subdirectory(netcdf)
endif()

if(KOGRAD_ENABLE_TESTS)
  find_package(Python3 3.10 COMPONENTS Interpreter)
  if(Python3_FOUND)
    add_test(NAME example.manual
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py)
    set_tests_properties(example.manual PROPERTIES LABELS examples)
  else()
    message(STATUS "kograd: the test of the manual's quotes and links needs Python")
  endif()
endif()
