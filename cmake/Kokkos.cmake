# Provides Kokkos::kokkos: the parent project's, else one built from KOGRAD_KOKKOS_SOURCE_DIR, else
# an installed one. Sets KOGRAD_KOKKOS_DEVICES to its backends, KOGRAD_KOKKOS_IS_INSTALLED, and
# KOGRAD_USES_NVCC.

set(KOGRAD_KOKKOS_SOURCE_DIR "" CACHE PATH "A source tree of Kokkos, to build along with kograd")

# nvcc has no GNU dialect, and Kokkos warns unless this is set.
if(NOT DEFINED CMAKE_CXX_EXTENSIONS)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

# Sets `result` to the Kokkos_ENABLE_* and Kokkos_ARCH_* variables that the user has switched on.
function(kograd_list_kokkos_requests result)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^Kokkos_(ENABLE|ARCH)_")
  list(REMOVE_DUPLICATES names)
  set(requests)
  foreach(name IN LISTS names)
    if(${name})
      list(APPEND requests ${name})
    endif()
  endforeach()
  set(${result} ${requests} PARENT_SCOPE)
endfunction()

# Stops if Kokkos `version` is too old, at all or for a backend that the further arguments name.
function(kograd_check_kokkos_version version)
  if(version VERSION_LESS 3.4)
    message(FATAL_ERROR "kograd needs Kokkos 3.4 or later, but this is Kokkos ${version}.")
  endif()
  foreach(backend CUDA HIP SYCL)
    set(least 4)
    if(backend STREQUAL SYCL)
      set(least 4.5)  # Before that there is no Kokkos::SYCL.
    endif()
    if(version VERSION_LESS least AND
       (backend IN_LIST ARGN OR "Kokkos_ENABLE_${backend}" IN_LIST ARGN))
      message(FATAL_ERROR "The ${backend} backend of kograd needs Kokkos ${least} or later, "
        "but this is Kokkos ${version}. "
        "Name a newer source tree in KOGRAD_KOKKOS_SOURCE_DIR, or an installation in Kokkos_ROOT.")
    endif()
  endforeach()
endfunction()

function(kograd_add_kokkos_source_tree tree)
  if(NOT EXISTS "${tree}/core/src/Kokkos_Core.hpp")
    message(FATAL_ERROR "KOGRAD_KOKKOS_SOURCE_DIR is ${tree}, which is not a source tree of "
                        "Kokkos: it has no core/src/Kokkos_Core.hpp.")
  endif()

  # Kokkos 3 is judged before it configures, as it would first stumble over a recent GPU toolkit.
  file(READ "${tree}/CMakeLists.txt" text)
  if(text MATCHES "Kokkos_VERSION_MAJOR ([0-9]+).[\r\n]+set.Kokkos_VERSION_MINOR ([0-9]+)")
    set(version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
    kograd_list_kokkos_requests(requests)
    kograd_check_kokkos_version(${version} ${requests})
    if(version VERSION_LESS 4 AND NOT CMAKE_CXX_STANDARD)
      set(CMAKE_CXX_STANDARD 17)
    endif()
    if(version VERSION_LESS 3.6 AND Kokkos_ENABLE_THREADS)
      set(Kokkos_ENABLE_PTHREAD ON CACHE BOOL "The old name of the Threads backend" FORCE)
    endif()
  endif()

  # Kokkos looks for its scripts in CMAKE_PREFIX_PATH first, where another version may be installed.
  find_program(Kokkos_COMPILE_LAUNCHER kokkos_launch_compiler PATHS "${tree}/bin" NO_DEFAULT_PATH)
  find_program(Kokkos_NVCC_WRAPPER nvcc_wrapper PATHS "${tree}/bin" NO_DEFAULT_PATH)
  add_subdirectory("${tree}" kokkos)
endfunction()

# Stops unless the installed Kokkos has all that the arguments, from kograd_list_kokkos_requests, ask.
function(kograd_check_installed_kokkos)
  kograd_check_kokkos_version(${Kokkos_VERSION} ${ARGN})
  set(features ${Kokkos_DEVICES} ${Kokkos_OPTIONS} ${Kokkos_TPLS} ${Kokkos_ARCH})
  list(TRANSFORM features REPLACE "^PTHREAD$" THREADS)
  foreach(request IN LISTS ARGN)
    string(REGEX REPLACE "^Kokkos_(ENABLE|ARCH)_" "" feature ${request})
    if(NOT feature IN_LIST features)
      list(JOIN features ", " features)
      message(FATAL_ERROR
        "${request} is ON, but the installed Kokkos lacks ${feature}: ${Kokkos_DIR} has only "
        "${features}. In a new build folder, name another installation in Kokkos_ROOT, or a source "
        "tree in KOGRAD_KOKKOS_SOURCE_DIR.")
    endif()
  endforeach()
endfunction()

if(NOT TARGET Kokkos::kokkos AND KOGRAD_KOKKOS_SOURCE_DIR)
  kograd_add_kokkos_source_tree("${KOGRAD_KOKKOS_SOURCE_DIR}")
elseif(NOT TARGET Kokkos::kokkos)
  kograd_list_kokkos_requests(kokkos_requests)
  find_package(Kokkos CONFIG)
  if(NOT Kokkos_FOUND)
    message(FATAL_ERROR "Kokkos was not found. Name an installation in Kokkos_ROOT, or a source "
                        "tree in KOGRAD_KOKKOS_SOURCE_DIR. On Debian, scripts/demo builds one.")
  endif()
  kograd_check_installed_kokkos(${kokkos_requests})
endif()

get_target_property(KOGRAD_KOKKOS_IS_INSTALLED Kokkos::kokkos IMPORTED)
if(KOGRAD_KOKKOS_IS_INSTALLED)
  if(NOT Kokkos_DEVICES)
    message(FATAL_ERROR "Kokkos::kokkos exists, but its backends (Kokkos_DEVICES) are not known "
                        "here. Call find_package(Kokkos) in the scope that adds kograd.")
  endif()
  set(kokkos_version ${Kokkos_VERSION})
  set(kokkos_compiler_id ${Kokkos_CXX_COMPILER_ID})
  set(KOGRAD_KOKKOS_DEVICES ${Kokkos_DEVICES})
else()
  # A Kokkos that is part of the build keeps these facts in the scope of its own folder.
  get_target_property(tree Kokkos::kokkos SOURCE_DIR)
  get_directory_property(kokkos_version DIRECTORY "${tree}" DEFINITION Kokkos_VERSION)
  get_directory_property(kokkos_compiler_id DIRECTORY "${tree}" DEFINITION KOKKOS_CXX_COMPILER_ID)
  get_directory_property(KOGRAD_KOKKOS_DEVICES DIRECTORY "${tree}" DEFINITION KOKKOS_ENABLED_DEVICES)
endif()
kograd_check_kokkos_version(${kokkos_version} ${KOGRAD_KOKKOS_DEVICES})

# Kokkos 3.4 calls the Threads backend PTHREAD.
list(TRANSFORM KOGRAD_KOKKOS_DEVICES REPLACE "^PTHREAD$" THREADS)

set(KOGRAD_USES_NVCC OFF)
if("CUDA" IN_LIST KOGRAD_KOKKOS_DEVICES AND kokkos_compiler_id STREQUAL "NVIDIA")
  set(KOGRAD_USES_NVCC ON)
endif()
message(STATUS "kograd: Kokkos ${kokkos_version} with ${KOGRAD_KOKKOS_DEVICES}")
