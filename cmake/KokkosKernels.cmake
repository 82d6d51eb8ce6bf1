# Provides Kokkos::kokkoskernels: the parent project's, else one built from
# KOGRAD_KOKKOSKERNELS_SOURCE_DIR, else an installed one.

set(KOGRAD_KOKKOSKERNELS_SOURCE_DIR "" CACHE PATH
    "A source tree of Kokkos Kernels, to build along with kograd")

if(TARGET Kokkos::kokkoskernels)
  return()
endif()

if(KOGRAD_KOKKOSKERNELS_SOURCE_DIR)
  if(NOT EXISTS "${KOGRAD_KOKKOSKERNELS_SOURCE_DIR}/cmake/KokkosKernelsConfig.cmake.in")
    message(FATAL_ERROR "KOGRAD_KOKKOSKERNELS_SOURCE_DIR is ${KOGRAD_KOKKOSKERNELS_SOURCE_DIR}, "
                        "which is not a source tree of Kokkos Kernels.")
  endif()
  set(KokkosKernels_ADD_DEFAULT_ETI OFF CACHE BOOL "Precompile Kokkos Kernels for its usual types")
  add_subdirectory("${KOGRAD_KOKKOSKERNELS_SOURCE_DIR}" kokkos-kernels)
elseif(KOGRAD_KOKKOS_IS_INSTALLED)
  find_package(KokkosKernels CONFIG REQUIRED)
else()
  message(FATAL_ERROR "Kokkos is part of this build, but an installed Kokkos Kernels would bring "
                      "its own. Name a source tree in KOGRAD_KOKKOSKERNELS_SOURCE_DIR.")
endif()
