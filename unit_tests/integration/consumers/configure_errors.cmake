# What configuring refuses, and what it says then.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

# Configuring with the further arguments, in a new folder, must fail with `pattern`.
function(expect_refusal pattern)
  file(REMOVE_RECURSE ${work}/build)
  expect_failure("${pattern}" ${configure} -S ${CHECKOUT} -B ${work}/build ${ARGN})
endfunction()

# Writes what an installed Kokkos tells CMake into the folder ${work}/`name`.
function(describe_kokkos name version devices)
  file(WRITE ${work}/${name}/KokkosConfig.cmake
       "add_library(Kokkos::kokkos INTERFACE IMPORTED)\n"
       "set(Kokkos_VERSION ${version})\nset(Kokkos_DEVICES ${devices})\n")
endfunction()

describe_kokkos(serial_4 4.6.1 SERIAL)
expect_refusal("Kokkos_ENABLE_CUDA is ON, but the installed Kokkos lacks CUDA: .* has only SERIAL"
               -DKokkos_DIR=${work}/serial_4 -DKokkos_ENABLE_CUDA=ON)
expect_refusal("Kokkos_ARCH_HOPPER90 is ON, but the installed Kokkos lacks HOPPER90"
               -DKokkos_DIR=${work}/serial_4 -DKokkos_ARCH_HOPPER90=ON)
expect_refusal("KOGRAD_SPACES names OPENMP, but the choices here are: Serial"
               -DKokkos_DIR=${work}/serial_4 -DKOGRAD_SPACES=OpenMP)

set(too_old_for_cuda "CUDA backend of kograd needs Kokkos 4 or later, but this is Kokkos 3.4")
describe_kokkos(serial_3 3.4.01 SERIAL)
expect_refusal("${too_old_for_cuda}" -DKokkos_DIR=${work}/serial_3 -DKokkos_ENABLE_CUDA=ON)
describe_kokkos(cuda_3 3.4.01 "SERIAL CUDA")
expect_refusal("${too_old_for_cuda}" -DKokkos_DIR=${work}/cuda_3)
file(WRITE ${work}/tree_3/core/src/Kokkos_Core.hpp "")
file(WRITE ${work}/tree_3/CMakeLists.txt "set(Kokkos_VERSION_MAJOR 3)\nset(Kokkos_VERSION_MINOR 4)\n")
expect_refusal("${too_old_for_cuda}" -DKOGRAD_KOKKOS_SOURCE_DIR=${work}/tree_3
               -DKokkos_ENABLE_CUDA=ON)

# This tree looks for its scripts as Kokkos does, and stops to say which it found.
foreach(bin ${work}/tree_4/bin ${work}/other/bin)
  foreach(script kokkos_launch_compiler nvcc_wrapper)
    file(WRITE ${bin}/${script} "")
    file(CHMOD ${bin}/${script} PERMISSIONS OWNER_READ OWNER_EXECUTE)
  endforeach()
endforeach()
file(WRITE ${work}/tree_4/core/src/Kokkos_Core.hpp "")
file(WRITE ${work}/tree_4/CMakeLists.txt [[
  find_program(Kokkos_COMPILE_LAUNCHER kokkos_launch_compiler HINTS ${CMAKE_CURRENT_SOURCE_DIR}/bin)
  find_program(Kokkos_NVCC_WRAPPER nvcc_wrapper HINTS ${CMAKE_CURRENT_SOURCE_DIR}/bin)
  message(FATAL_ERROR "${Kokkos_COMPILE_LAUNCHER},${Kokkos_NVCC_WRAPPER}")
]])
expect_refusal("tree_4/bin/kokkos_launch_compiler,.*tree_4/bin/nvcc_wrapper"
               -DKOGRAD_KOKKOS_SOURCE_DIR=${work}/tree_4 -DCMAKE_PREFIX_PATH=${work}/other)

describe_kokkos(too_old 3.2.0 SERIAL)
expect_refusal("needs Kokkos 3.4 or later, but this is Kokkos 3.2" -DKokkos_DIR=${work}/too_old)
expect_refusal("Kokkos was not found. Name an installation" -DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON)
expect_refusal("not a source tree of Kokkos" -DKOGRAD_KOKKOS_SOURCE_DIR=${work}/project)

expect_refusal("KOGRAD_TYPES names F128, but the choices here are: f16"
               -DKokkos_DIR=${KOKKOS_DIR} -DKOGRAD_TYPES=f128)
expect_refusal("KOGRAD_ENABLE_NETCDF needs f32 and f64" -DKokkos_DIR=${KOKKOS_DIR}
               -DKOGRAD_TYPES=f32 -DKOGRAD_ENABLE_NETCDF=ON)

file(REMOVE_RECURSE ${work})
