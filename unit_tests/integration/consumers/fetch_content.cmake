# FetchContent from a git URL, in a parent that owns Kokkos: built from source if a tree is known,
# else installed.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

# A new repository, so that edits count before they are committed.
set(sources CMakeLists.txt LICENSE cmake examples include src)
list(TRANSFORM sources PREPEND ${CHECKOUT}/)
file(COPY ${sources} DESTINATION ${work}/kograd)
set(git git -C ${work}/kograd -c user.name=test -c user.email= -c commit.gpgsign=false)
run(${git} init --quiet --initial-branch=main)
run(${git} add .)
run(${git} commit --quiet --message=Sources)

set(kokkos -DKokkos_DIR=${KOKKOS_DIR})
if(TREES)
  set(kokkos -C ${CACHES}/kokkos_tree.cmake -DKOKKOS_CHECKOUT=${TREES}/kokkos)
endif()
run_consumer(-C ${CACHES}/cheapest.cmake ${kokkos} -DKOGRAD_GIT_URL=file://${work}/kograd
             -DEXPECTED_LIBRARY_TYPE=STATIC_LIBRARY)

file(REMOVE_RECURSE ${work})
