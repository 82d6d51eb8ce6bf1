# These run inside a program that has initialised Kokkos. The examples and Python cover the other case.
find_package(Threads REQUIRED)
kograd_add_test_sources(capi WITHOUT_KOKKOS LIBRARIES dlpack::dlpack Threads::Threads
  SOURCES test_operators.cpp test_refusals.cpp)

if("Cuda" IN_LIST KOGRAD_TEST_SPACES)
  kograd_add_test_sources(capi_streams SPACES Cuda LIBRARIES dlpack::dlpack SOURCES test_cuda.cpp)
  target_compile_definitions(kograd_test_capi_streams_cuda PRIVATE KOGRAD_TEST_CUDA)
endif()
