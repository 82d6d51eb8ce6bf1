# These run inside a program that has initialised Kokkos. The examples and Python cover the other case.
find_package(Threads REQUIRED)
kograd_add_test_sources(capi WITHOUT_KOKKOS LIBRARIES dlpack::dlpack Threads::Threads
  SOURCES test_cuda.cpp test_operators.cpp test_refusals.cpp)

if("Cuda" IN_LIST KOGRAD_TEST_SPACES)
  find_package(CUDAToolkit REQUIRED)
  target_include_directories(kograd_test_capi SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(kograd_test_capi PRIVATE KOGRAD_TEST_CUDA)
endif()
