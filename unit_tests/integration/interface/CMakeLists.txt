# The public headers on Views, and the calls that must not compile.

kograd_add_test_sources(interface SPACES ${KOGRAD_TEST_UNLIKE_SPACES} SOURCES
  test_quantile.cpp test_scatter.cpp test_views.cpp)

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
  kograd_add_test_objects(${target} ${space} ${name}.cpp)
  target_link_libraries(${target} PRIVATE
    $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX> $<TARGET_NAME_IF_EXISTS:Kokkos::kokkoskernels>)
  target_compile_definitions(${target} PRIVATE KOGRAD_MAKE_MISTAKES)
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:Clang,AppleClang,IntelLLVM>:-ferror-limit=0>)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${target} COMMAND ${CMAKE_COMMAND}
    -DBINARY_DIR=${CMAKE_BINARY_DIR} -DTARGET=${target}
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.cmake)
  set_tests_properties(${target} PROPERTIES LABELS compile RESOURCE_LOCK build_tree)
endforeach()
