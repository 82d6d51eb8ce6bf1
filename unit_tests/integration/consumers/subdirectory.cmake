# add_subdirectory(kograd), narrowed to one space and one type, in a parent with no build type
# and with -ffast-math, under which primitives/element.hpp does not compile.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

run_consumer(-DKOGRAD_CHECKOUT=${CHECKOUT} -DKOGRAD_TYPES=f32 -DKOGRAD_SPACES=${SPACE}
             -DKokkos_DIR=${KOKKOS_DIR} "-DCMAKE_CXX_FLAGS=${FLAGS} -ffast-math")
expect_failure("add it to KOGRAD_TYPES"
               ${CMAKE_COMMAND} --build ${work}/consumer --target consumer_of_doubles)

file(REMOVE_RECURSE ${work})
