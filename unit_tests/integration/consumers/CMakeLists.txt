# Tests of the CMake package, with the label "package". Each is a script that works in a temporary
# folder outside the checkout.

set(KOGRAD_TEST_SOURCE_TREES "" CACHE PATH
    "A folder with the source trees kokkos and kokkos-kernels, to test building them in-tree")

if(NOT KOGRAD_HOST_SPACES OR NOT "f32" IN_LIST KOGRAD_COMPILED_TYPES)
  message(STATUS "kograd: the package tests are left out, as they need f32 and a host space")
  return()
endif()

# Never built here: it gives the linters a command for the consumer's source.
add_library(kograd_consumer_source OBJECT EXCLUDE_FROM_ALL project/main.cpp)
kograd_set_compile_options(kograd_consumer_source)
target_link_libraries(kograd_consumer_source PRIVATE kograd::kograd)
if(KOGRAD_ENABLE_C AND KOGRAD_ENABLE_MPI)
  target_sources(kograd_consumer_source PRIVATE project/optional_parts.cpp)
  target_compile_definitions(kograd_consumer_source PRIVATE
                             CONSUMER_SPACE=Kokkos::DefaultHostExecutionSpace)
endif()

list(GET KOGRAD_HOST_SPACES 0 space)
set(trees ${KOGRAD_TEST_SOURCE_TREES})
set(scripts)
if(PROJECT_IS_TOP_LEVEL)
  list(APPEND scripts installed)
endif()
if(KOGRAD_KOKKOS_IS_INSTALLED)
  set(kokkos_dir ${Kokkos_DIR})
  list(APPEND scripts subdirectory shared fetch_content configure_errors)
endif()
if(trees)
  list(APPEND scripts in_tree)
endif()

# Initial caches for the tests that build kograd again. With the scripts' compiler cache the cheapest
# build is one with the settings of this one; else it is narrow and not optimised.
function(kograd_write_initial_cache file)
  set(text)
  foreach(name IN LISTS ARGN)
    if(DEFINED ${name})
      string(APPEND text "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
    endif()
  endforeach()
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${file} "${text}")
endfunction()

if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "/cached_compiler$" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU
   AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT KOGRAD_GPU_SPACES AND NOT KOGRAD_TEST_SANITIZE)
  set(KOGRAD_SPACES ${KOGRAD_COMPILED_SPACES})
else()
  set(CMAKE_BUILD_TYPE None)
  set(KOGRAD_ENABLE_HIGHWAY OFF)
  set(KOGRAD_SPACES ${space})
  set(KOGRAD_TYPES f32)
endif()
kograd_write_initial_cache(cheapest.cmake CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER_LAUNCHER
  KOGRAD_ENABLE_HIGHWAY KOGRAD_ENABLE_WERROR KOGRAD_SPACES KOGRAD_TYPES)
kograd_write_initial_cache(optional_parts.cmake KOGRAD_ENABLE_C KOGRAD_ENABLE_KOKKOSKERNELS
  KOGRAD_ENABLE_MPI KokkosKernels_DIR)

# What a source tree of Kokkos needs to provide those spaces.
string(TOUPPER "${KOGRAD_SPACES}" backends)
list(TRANSFORM backends PREPEND Kokkos_ENABLE_)
foreach(backend IN LISTS backends)
  set(${backend} ON)
endforeach()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
kograd_write_initial_cache(kokkos_tree.cmake ${backends} CMAKE_CXX_STANDARD CMAKE_CXX_EXTENSIONS
  CMAKE_POSITION_INDEPENDENT_CODE)

get_target_property(library_type kograd TYPE)
foreach(script IN LISTS scripts)
  add_test(NAME package.${script}
           COMMAND ${CMAKE_COMMAND} -DCHECKOUT=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DFLAGS=${CMAKE_CXX_FLAGS} -DKOKKOS_DIR=${kokkos_dir} -DSPACE=${space}
                   -DCACHES=${CMAKE_CURRENT_BINARY_DIR} -DLIBRARY_TYPE=${library_type}
                   -DTREES=${trees} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties(package.${script} PROPERTIES LABELS package
                       ENVIRONMENT "OMP_PROC_BIND=false;${KOGRAD_MPI_TEST_ENVIRONMENT}")
endforeach()
