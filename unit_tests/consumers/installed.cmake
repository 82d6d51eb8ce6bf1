# find_package(kograd), on this build installed and moved.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

install_and_move(${BUILD})
run_consumer(-DCMAKE_PREFIX_PATH=${work}/moved -DKokkos_DIR=${KOKKOS_DIR})

file(REMOVE_RECURSE ${work})
