# One executable for each execution space, kograd_test_<space>, with the CTest label <space>.
# Further labels: `large` (tensors of over 2^31 elements, or 2^32 on a GPU) and `compile` (calls that must not).
# The Catch2 tag [quick] picks tests that are short enough for compute-sanitizer.
if(NOT KOGRAD_COMPILED_TYPES MATCHES "[fiu][0-9]")
  message(FATAL_ERROR "The tests need a real or integer type in KOGRAD_TYPES.")
endif()

include(Harness.cmake)

foreach(space IN LISTS KOGRAD_TEST_SPACES)
  string(TOLOWER ${space} label)
  kograd_add_test_executable(kograd_test_${label} SPACE ${space})
endforeach()

# For tests of code that all host spaces share: the last of those, and the GPUs.
set(KOGRAD_TEST_UNLIKE_SPACES ${KOGRAD_GPU_SPACES})
if(KOGRAD_HOST_SPACES)
  list(GET KOGRAD_HOST_SPACES -1 host)
  list(PREPEND KOGRAD_TEST_UNLIKE_SPACES ${host})
endif()

kograd_add_test_sources(tool_events SPACES ${KOGRAD_TEST_UNLIKE_SPACES} SOURCES
  support/tool_events.cpp)
kograd_add_test_sources(core WITHOUT_KOKKOS SOURCES
  core/test_dealer.cpp core/test_half.cpp core/test_overlap.cpp core/test_shapes.cpp
  core/test_walk.cpp)
kograd_add_test_sources(median WITHOUT_KOKKOS SOURCES
  median/test_examples.cpp median/test_properties.cpp median/test_row_lengths.cpp
  quantile/test_properties.cpp)

if(KOGRAD_TYPES)
  message(STATUS "kograd: KOGRAD_TYPES leaves out the tests that name their element types")
else()
  kograd_add_test_sources(median_of_given_types WITHOUT_KOKKOS SOURCES
    median/test_errors.cpp median/test_finite_differences.cpp median/test_large.cpp
    quantile/test_errors.cpp quantile/test_large.cpp support/test_check.cpp)
  kograd_add_test_sources(scatter_steps WITHOUT_KOKKOS SOURCES interface/test_scatter_steps.cpp)
  kograd_add_test_sources(interface SPACES ${KOGRAD_TEST_UNLIKE_SPACES} SOURCES
    interface/test_context.cpp interface/test_quantile.cpp
    interface/test_scatter.cpp interface/test_views.cpp)
  add_subdirectory(guest)

  foreach(space IN LISTS KOGRAD_TEST_SPACES)
    string(TOLOWER ${space} label)
    kograd_add_test_run(kograd_test_${label}_large kograd_test_${label} "[large]"
                        THREADS ${KOGRAD_TEST_THREADS} LABELS large)
    set_tests_properties(kograd_test_${label}_large PROPERTIES RUN_SERIAL ON)
  endforeach()

  list(GET KOGRAD_TEST_SPACES 0 space)
  set(mistakes mistakes mistaken_containers mistakes_in_kernels)
  if(KOGRAD_ENABLE_MPI)
    list(APPEND mistakes mistakes_over_ranks)
  endif()
  if(KOGRAD_ENABLE_KOKKOSKERNELS)
    list(APPEND mistakes mistakes_with_sparse)
  endif()
  foreach(name IN LISTS mistakes)
    set(target kograd_test_${name})
    kograd_add_test_objects(${target} ${space} interface/${name}.cpp)
    target_link_libraries(${target} PRIVATE
      $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX> $<TARGET_NAME_IF_EXISTS:Kokkos::kokkoskernels>)
    target_compile_definitions(${target} PRIVATE KOGRAD_MAKE_MISTAKES)
    target_compile_options(${target} PRIVATE
      $<$<CXX_COMPILER_ID:Clang,AppleClang,IntelLLVM>:-ferror-limit=0>)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
    add_test(NAME ${target} COMMAND ${CMAKE_COMMAND}
      -DBINARY_DIR=${CMAKE_BINARY_DIR} -DTARGET=${target}
      -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/interface/${name}.cpp
      -P ${CMAKE_CURRENT_SOURCE_DIR}/interface/expect_errors.cmake)
    set_tests_properties(${target} PROPERTIES LABELS compile RESOURCE_LOCK build_tree)
  endforeach()
endif()

add_subdirectory(host)
add_subdirectory(in_kernel)
add_subdirectory(gpu)
add_subdirectory(kron)
if(KOGRAD_ENABLE_C AND KOGRAD_HOST_SPACES AND NOT KOGRAD_TYPES)
  add_subdirectory(capi)
  add_subdirectory(fuzz)
endif()
add_subdirectory(scatter)
if(KOGRAD_HOST_SPACES)
  add_subdirectory(scatter_host)
endif()
add_subdirectory(scatter_gpu)
add_subdirectory(scatter_plan)
add_subdirectory(sparse_kron)
if(KOGRAD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
add_subdirectory(public)
