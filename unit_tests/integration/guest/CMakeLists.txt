# What a program may expect of every call, besides its result: see catalogue.hpp.

find_package(Threads REQUIRED)
list(GET KOGRAD_TEST_SPACES -1 space)
string(TOLOWER ${space} label)

set(where SPACES ${KOGRAD_TEST_UNLIKE_SPACES})
kograd_add_test_sources(guest_catalogue WITHOUT_KOKKOS ${where} SOURCES catalogue.cpp operands.cpp)
kograd_add_test_sources(guest_caller ${where} SOURCES caller.cpp)
kograd_add_test_sources(guest WITHOUT_KOKKOS ${where} SOURCES
  test_large.cpp test_limits.cpp test_out_of_memory.cpp test_replay.cpp test_tools.cpp)
# Kokkos's Threads backend takes kernels only from the thread that initialised it.
list(REMOVE_ITEM where Threads)
kograd_add_test_sources(guest_threads WITHOUT_KOKKOS ${where} LIBRARIES Threads::Threads
  SOURCES test_threads.cpp)
if(KOGRAD_TEST_OPTIMISES_LESS)
  set_source_files_properties(caller.cpp catalogue.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

# The tests that need a process to themselves, on the last space.
set(process kograd_test_process)
add_executable(${process})
set_target_properties(${process} PROPERTIES KOGRAD_TEST_SPACE ${space})
target_link_libraries(${process} PRIVATE kograd_test_harness kograd_test_backend_${label}
  kograd_test_guest_catalogue kograd_test_guest_caller_${label} kograd_test_tool_events_${label}
  kograd)
kograd_add_test_sources(memory WITHOUT_KOKKOS EXECUTABLE ${process} SOURCES test_memory.cpp)
kograd_add_test_sources(process EXECUTABLE ${process} SOURCES test_fast_math.cpp test_lifecycle.cpp)

# These files stand for a user's, so they go without the flag that guards kograd's own.
get_target_property(options kograd_test_process_${label} COMPILE_OPTIONS)
list(REMOVE_ITEM options -fno-fast-math)
set_target_properties(kograd_test_process_${label} PROPERTIES COMPILE_OPTIONS "${options}")
set(fast_math -O1 -ffast-math)
if(KOGRAD_USES_NVCC)
  set(fast_math -ffast-math --use_fast_math)
endif()
set_source_files_properties(test_fast_math.cpp PROPERTIES COMPILE_OPTIONS "${fast_math}")
target_link_options(${process} PRIVATE -ffast-math)

kograd_add_test_run(${process}_fast_math ${process} "[fast_math]" THREADS ${KOGRAD_TEST_THREADS})
kograd_add_test_run(${process}_lifecycle ${process} "[lifecycle]")
kograd_add_test_run(${process}_memory ${process} "[memory]")
# One test asks for more memory than there is, which ASan must refuse rather than abort on.
set_tests_properties(${process}_memory PROPERTIES
  ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::allocator_may_return_null=1)

if(KOGRAD_ENABLE_KOKKOSKERNELS)
  foreach(target kograd_test_guest_caller_${label} kograd_test_process_${label})
    target_compile_definitions(${target} PRIVATE KOGRAD_TEST_CALLS_SPARSE_KRON)
    target_link_libraries(${target} PRIVATE Kokkos::kokkoskernels)
  endforeach()
endif()
