# kograd_test_mpi_<space>, under mpiexec on 1 to 4 ranks, with the label `mpi`. All host spaces run
# the same kernels, so the last stands for them.
foreach(space IN LISTS KOGRAD_TEST_UNLIKE_SPACES)
  string(TOLOWER ${space} label)
  set(target kograd_test_mpi_${label})
  add_executable(${target})
  set_target_properties(${target} PROPERTIES KOGRAD_TEST_SPACE ${space})
  target_link_libraries(${target} PRIVATE kograd_test_harness kograd_test_backend_${label}
    kograd_test_tool_events_${label} kograd)

  set(without_kokkos split.cpp traffic.cpp test_properties.cpp test_traffic.cpp)
  set(with_kokkos launch.cpp)
  if(NOT KOGRAD_TYPES)
    list(APPEND without_kokkos test_errors.cpp test_guest.cpp)
    target_link_libraries(${target} PRIVATE kograd_test_guest_catalogue
      kograd_test_guest_caller_${label})
    list(APPEND with_kokkos test_interface.cpp)
  endif()
  kograd_add_test_sources(mpi_cases WITHOUT_KOKKOS EXECUTABLE ${target} LIBRARIES MPI::MPI_CXX
                          SOURCES ${without_kokkos})
  kograd_add_test_sources(mpi_calls EXECUTABLE ${target} LIBRARIES MPI::MPI_CXX
                          SOURCES ${with_kokkos})

  foreach(ranks RANGE 1 4)
    add_test(NAME ${target}_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
             ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS})
    set(threads 1)
    if(ranks EQUAL 1)
      set(threads ${KOGRAD_TEST_THREADS})
    endif()
    # One test asks for more memory than there is, which ASan must refuse rather than abort on.
    set_tests_properties(${target}_${ranks} PROPERTIES LABELS mpi TIMEOUT 300 PROCESSORS ${ranks}
      ENVIRONMENT "OMP_NUM_THREADS=${threads};${KOGRAD_MPI_TEST_ENVIRONMENT}"
      ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::allocator_may_return_null=1)
  endforeach()
endforeach()
