# add_subdirectory(kograd), narrowed, in a parent that owns Kokkos: built from source if a tree is
# known, else installed.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

if(TREES)
  string(TOUPPER ${SPACE} backend)
  set(kokkos -DKOKKOS_CHECKOUT=${TREES}/kokkos -DKokkos_ENABLE_${backend}=ON -DCMAKE_CXX_STANDARD=17)
else()
  set(kokkos -DKokkos_DIR=${KOKKOS_DIR})
endif()
run_consumer(-DKOGRAD_CHECKOUT=${CHECKOUT} -DKOGRAD_TYPES=f32 -DKOGRAD_SPACES=${SPACE} ${kokkos})
expect_failure("add it to KOGRAD_TYPES"
               ${CMAKE_COMMAND} --build ${work}/consumer --target consumer_of_doubles)

file(REMOVE_RECURSE ${work})
