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

list(GET KOGRAD_HOST_SPACES 0 space)
set(trees ${KOGRAD_TEST_SOURCE_TREES})
set(scripts)
if(PROJECT_IS_TOP_LEVEL)
  list(APPEND scripts installed)
endif()
if(KOGRAD_KOKKOS_IS_INSTALLED)
  set(kokkos_dir ${Kokkos_DIR})
  list(APPEND scripts subdirectory configure_errors)
endif()
if(trees)
  list(APPEND scripts in_tree)
endif()

foreach(script IN LISTS scripts)
  add_test(NAME package.${script}
           COMMAND ${CMAKE_COMMAND} -DCHECKOUT=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DFLAGS=${CMAKE_CXX_FLAGS} -DKOKKOS_DIR=${kokkos_dir} -DSPACE=${space}
                   -DTREES=${trees} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set_tests_properties(package.${script} PROPERTIES LABELS package ENVIRONMENT OMP_PROC_BIND=false)
endforeach()
