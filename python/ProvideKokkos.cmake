# Under pip only: unless the user names a Kokkos, gets one as scripts/demo does. That is an installed
# one with Serial and OpenMP, or else Debian's source, built into .deps/.

find_program(KOGRAD_APT_GET apt-get)
if(KOGRAD_APT_GET AND NOT (KOGRAD_KOKKOS_SOURCE_DIR OR Kokkos_DIR OR Kokkos_ROOT
                           OR DEFINED ENV{Kokkos_ROOT} OR DEFINED ENV{Kokkos_DIR}))
  set(found ${PROJECT_BINARY_DIR}/kokkos_dir)
  execute_process(
    COMMAND bash -c [[source scripts/lib/common.sh; provide_kokkos; printf %s "$kokkos_dir" >"$1"]]
            "pip install" ${found}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  file(READ ${found} found)
  set(Kokkos_DIR "${found}" CACHE PATH "The folder of KokkosConfig.cmake" FORCE)
endif()
