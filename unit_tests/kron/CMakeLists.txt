# kron, kron_apply and their gradients: with the library's own choices, and with each path forced.

kograd_add_test_sources(kron_cases WITHOUT_KOKKOS SOURCES
  case.cpp reference.cpp apply/case.cpp apply/reference.cpp)
kograd_add_test_sources(kron_sweeps WITHOUT_KOKKOS SOURCES test_sweeps.cpp)
kograd_add_test_sources(kron_runner SOURCES library_runner.cpp)

if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(kron_of_given_types WITHOUT_KOKKOS SOURCES
    test_examples.cpp test_large.cpp apply/test_library.cpp)
  kograd_add_test_sources(kron_views SOURCES test_views.cpp)
  set(apply_host_tests apply/test_host_kernels.cpp)
  set(apply_gpu_tests apply/test_gpu_kernels.cpp)
endif()

if(KOGRAD_HOST_SPACES)
  # These bring their own threads, so one executable is enough.
  list(GET KOGRAD_HOST_SPACES 0 space)
  find_package(Threads REQUIRED)
  kograd_add_test_sources(kron_host WITHOUT_KOKKOS SPACES ${space} LIBRARIES Threads::Threads
    SOURCES test_host_kernels.cpp test_params.cpp ${apply_host_tests})
  if(KOGRAD_ENABLE_HIGHWAY)
    target_link_libraries(kograd_test_kron_host PRIVATE hwy::hwy)
    set_source_files_properties(test_host_kernels.cpp apply/test_host_kernels.cpp PROPERTIES
      COMPILE_DEFINITIONS KOGRAD_ENABLE_HIGHWAY)
  endif()
endif()

if(KOGRAD_GPU_SPACES)
  if(KOGRAD_ENABLE_KOKKOSKERNELS)
    set(blas Kokkos::kokkoskernels)
  endif()
else()
  kograd_add_test_sources(kron_cases WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU})
  # On a host these kernels take far longer to optimise than to run.
  set_source_files_properties(gpu_runner.cpp PROPERTIES
    COMPILE_OPTIONS -Og COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU)
endif()
kograd_add_test_sources(kron_gpu WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU} SOURCES
  test_gpu_kernels.cpp ${apply_gpu_tests})
kograd_add_test_sources(kron_gpu_runner ${KOGRAD_TEST_ON_GPU} LIBRARIES ${blas} SOURCES gpu_runner.cpp)

add_subdirectory(sparse)
