# The sparse Kronecker product, on the last space: it is compiled in its caller's file, with the headers
# of Kokkos Kernels. The file is not named test_*.cpp, so that sanitizers see its kernels.

if(KOGRAD_ENABLE_KOKKOSKERNELS)
  list(GET KOGRAD_TEST_SPACES -1 space)
  kograd_add_test_sources(sparse_kron SPACES ${space} LIBRARIES Kokkos::kokkoskernels
    SOURCES sparse_kron.cpp)
endif()

if(KOGRAD_TEST_OPTIMISES_LESS)
  set_source_files_properties(sparse_kron.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()
