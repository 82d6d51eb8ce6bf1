# find_package(kograd), on a shared library with the optional parts of this build.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

install_shared(-C ${CACHES}/optional_parts.cmake -DKokkos_DIR=${KOKKOS_DIR})
run_installed_consumer(SHARED_LIBRARY)

file(REMOVE_RECURSE ${work})
