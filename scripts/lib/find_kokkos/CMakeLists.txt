# Configures only if CMake finds a Kokkos with Serial and OpenMP, and writes down where.
cmake_minimum_required(VERSION 3.22)
project(find_kokkos LANGUAGES CXX)

set(Kokkos_ENABLE_SERIAL ON)
set(Kokkos_ENABLE_OPENMP ON)
include(../../../cmake/Kokkos.cmake)
file(WRITE ${PROJECT_BINARY_DIR}/kokkos_dir "${Kokkos_DIR}")
