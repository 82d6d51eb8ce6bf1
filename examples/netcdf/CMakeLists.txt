if(NOT "f32" IN_LIST KOGRAD_COMPILED_TYPES OR NOT "f64" IN_LIST KOGRAD_COMPILED_TYPES)
  message(FATAL_ERROR "KOGRAD_ENABLE_NETCDF needs f32 and f64 in KOGRAD_TYPES.")
endif()

# Not find_package: only a libnetcdf built with CMake has one, and Debian's links libraries that its
# package does not install.
find_path(NETCDF_INCLUDE_DIR netcdf.h REQUIRED)
find_library(NETCDF_LIBRARY netcdf REQUIRED)
find_package(PNG 1.6 REQUIRED)

add_library(netcdf_median_files OBJECT
  cell_methods.cpp colour.cpp coordinates.cpp dataset.cpp decode.cpp encoding.cpp image.cpp main.cpp
  map.cpp options.cpp output_dataset.cpp output_file.cpp ranks.cpp summary.cpp truncation.cpp
  variable.cpp write.cpp)
kograd_set_compile_options(netcdf_median_files)
kograd_compile_without_kokkos(netcdf_median_files)
target_include_directories(netcdf_median_files SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})
target_include_directories(netcdf_median_files PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(netcdf_median_files PRIVATE ${NETCDF_LIBRARY} PNG::PNG)

add_executable(netcdf_median reduce.cpp)
kograd_set_compile_options(netcdf_median)
target_link_libraries(netcdf_median PRIVATE kograd::kograd netcdf_median_files)
# A GPU if there is one, else threads.
list(GET KOGRAD_COMPILED_SPACES -1 space)
target_compile_definitions(netcdf_median PRIVATE NETCDF_MEDIAN_SPACE=Kokkos::${space})

if(KOGRAD_ENABLE_MPI)
  target_compile_definitions(netcdf_median_files PUBLIC NETCDF_MEDIAN_MPI)
  target_link_libraries(netcdf_median_files PRIVATE MPI::MPI_CXX)
endif()

if(KOGRAD_ENABLE_TESTS)
  add_subdirectory(tests)
endif()
