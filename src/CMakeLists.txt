# The include paths of the library's own files and of its tests.
add_library(kograd_internal_headers INTERFACE)
target_include_directories(kograd_internal_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)
if(NOT KOGRAD_ENABLE_INTRINSICS)
  target_compile_definitions(kograd_internal_headers INTERFACE KOGRAD_NO_INTRINSICS)
endif()
if(KOGRAD_ENABLE_KOKKOSKERNELS)
  target_compile_definitions(kograd_internal_headers INTERFACE KOGRAD_ENABLE_KOKKOSKERNELS)
endif()

add_library(kograd)
add_library(kograd::kograd ALIAS kograd)
target_compile_features(kograd PUBLIC cxx_std_17)
target_include_directories(kograd PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(kograd PUBLIC Kokkos::kokkos)
if(KOGRAD_ENABLE_KOKKOSKERNELS)
  target_link_libraries(kograd PUBLIC Kokkos::kokkoskernels)
endif()
if(KOGRAD_ENABLE_HIGHWAY)
  target_link_libraries(kograd PRIVATE hwy::hwy)
endif()
# Before 1.0 a minor version may change the binary interface.
set_target_properties(kograd PROPERTIES CXX_EXTENSIONS OFF VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

kograd_add_part(kograd_core_checks WITHOUT_KOKKOS
  core/axes.cpp core/broadcast.cpp core/error.cpp core/index_error.cpp core/large_pages.cpp
  core/overlap.cpp core/tensor.cpp)
kograd_add_part(kograd_core core/context.cpp)

add_subdirectory(primitives)
add_subdirectory(select)
add_subdirectory(scatter)
add_subdirectory(kron)
if(KOGRAD_ENABLE_C)
  add_subdirectory(capi)
endif()
if(KOGRAD_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
