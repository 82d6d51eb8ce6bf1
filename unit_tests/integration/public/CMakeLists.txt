# Every public name is listed in names.txt and used by a program; the label is `public`. The program
# of Python is python/tests/test_public_names.py, and ../consumers/project uses the package.

if(KOGRAD_ENABLE_KOKKOSKERNELS)
  set(with_kernels KOGRAD_KOKKOSKERNELS_SOURCE_DIR)
endif()
foreach(option KOGRAD_ENABLE_BENCHMARKS KOGRAD_ENABLE_C KOGRAD_ENABLE_EXAMPLES KOGRAD_ENABLE_FORTRAN
        KOGRAD_ENABLE_HIGHWAY KOGRAD_ENABLE_INTRINSICS KOGRAD_ENABLE_KOKKOSKERNELS KOGRAD_ENABLE_MPI
        KOGRAD_ENABLE_NETCDF KOGRAD_ENABLE_PYTHON KOGRAD_ENABLE_TESTS KOGRAD_ENABLE_WERROR
        KOGRAD_KOKKOS_SOURCE_DIR KOGRAD_SPACES KOGRAD_TYPES
        KOGRAD_TEST_PRECOMPILE KOGRAD_TEST_SANITIZE KOGRAD_TEST_THREADS
        ${with_kernels})
  if(NOT DEFINED ${option})
    message(SEND_ERROR "The option ${option} is gone.")
  endif()
endforeach()

function(kograd_add_public_test name)
  add_test(NAME public.${name} COMMAND ${ARGN})
  set_tests_properties(public.${name} PROPERTIES LABELS public
                       ENVIRONMENT "OMP_NUM_THREADS=1;OMP_PROC_BIND=false;${KOGRAD_MPI_TEST_ENVIRONMENT}")
endfunction()

# The program kograd_public_`language`, from the further arguments.
function(kograd_add_public_program language)
  add_executable(kograd_public_${language} ${ARGN})
  target_link_libraries(kograd_public_${language} PRIVATE kograd::kograd)
  target_compile_options(kograd_public_${language} PRIVATE -Wall -Wextra
                         $<$<BOOL:${KOGRAD_TEST_OPTIMISES_LESS}>:-O0>
                         $<$<BOOL:${KOGRAD_ENABLE_WERROR}>:-Werror>)
  kograd_add_public_test(${language} kograd_public_${language})
endfunction()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  kograd_add_public_test(names Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_names.py)
else()
  message(STATUS "kograd: the test of the list of public names needs Python")
endif()

if(NOT KOGRAD_HOST_SPACES OR NOT f64 IN_LIST KOGRAD_COMPILED_TYPES)
  message(STATUS "kograd: the programs of public names are left out, as they need f64 on a host")
  return()
endif()

list(GET KOGRAD_HOST_SPACES 0 space)
kograd_add_public_program(cpp program.cpp)
kograd_set_compile_options(kograd_public_cpp)
target_compile_definitions(kograd_public_cpp PRIVATE PUBLIC_SPACE=${space}
  $<$<BOOL:${KOGRAD_ENABLE_MPI}>:PUBLIC_WITH_MPI>
  $<$<BOOL:${KOGRAD_ENABLE_KOKKOSKERNELS}>:PUBLIC_WITH_KOKKOSKERNELS>)

if(KOGRAD_ENABLE_C)
  enable_language(C)
  set(CMAKE_C_STANDARD 99)
  set(CMAKE_C_EXTENSIONS OFF)
  kograd_add_public_program(c program.c)
endif()

if(KOGRAD_ENABLE_FORTRAN)
  enable_language(Fortran)
  set(module ${PROJECT_SOURCE_DIR}/src/capi/fortran)
  kograd_add_public_program(fortran program.f90 ${module}/kograd.f90 ${module}/kograd_wrap.c)
endif()
