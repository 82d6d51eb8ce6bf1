# KOGRAD_KOKKOS_SOURCE_DIR, with shared libraries: the moved prefix alone must serve a consumer.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

set(in_tree -DKOGRAD_KOKKOS_SOURCE_DIR=${TREES}/kokkos)

install_shared(-C ${CACHES}/kokkos_tree.cmake ${in_tree})
run_consumer(-Dkograd_ROOT=${work}/moved -DCMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH=OFF)

set(with_kernels ${configure} -S ${CHECKOUT} -B ${work}/kernels ${in_tree}
                 -DKOGRAD_ENABLE_KOKKOSKERNELS=ON)
expect_failure("Name a source tree in KOGRAD_KOKKOSKERNELS_SOURCE_DIR" ${with_kernels})
run(${with_kernels} -DKOGRAD_KOKKOSKERNELS_SOURCE_DIR=${TREES}/kokkos-kernels)

file(REMOVE_RECURSE ${work})
