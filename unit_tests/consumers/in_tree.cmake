# KOGRAD_KOKKOS_SOURCE_DIR, with shared libraries: the moved prefix alone must serve a consumer.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

set(SPACE Serial)
set(in_tree ${configure} -S ${CHECKOUT} -DKOGRAD_KOKKOS_SOURCE_DIR=${TREES}/kokkos)

run(${in_tree} -B ${work}/build -DBUILD_SHARED_LIBS=ON -DKOGRAD_TYPES=f32 -DCMAKE_BUILD_TYPE=None)
run(${CMAKE_COMMAND} --build ${work}/build --parallel 2)
install_and_move(${work}/build)
file(REMOVE_RECURSE ${work}/build)
run_consumer(-Dkograd_ROOT=${work}/moved -DCMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH=OFF)

set(with_kernels ${in_tree} -B ${work}/kernels -DKOGRAD_ENABLE_KOKKOSKERNELS=ON)
expect_failure("Name a source tree in KOGRAD_KOKKOSKERNELS_SOURCE_DIR" ${with_kernels})
run(${with_kernels} -DKOGRAD_KOKKOSKERNELS_SOURCE_DIR=${TREES}/kokkos-kernels)

file(REMOVE_RECURSE ${work})
