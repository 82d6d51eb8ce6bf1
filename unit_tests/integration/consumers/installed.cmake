# find_package(kograd), on this build installed and moved.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

install_and_move(${BUILD})
run_installed_consumer(${LIBRARY_TYPE})

file(REMOVE_RECURSE ${work})
