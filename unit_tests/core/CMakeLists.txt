kograd_add_test_sources(core WITHOUT_KOKKOS SOURCES
  test_half.cpp test_overlap.cpp test_shapes.cpp test_strided_indexer.cpp)

if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(context SPACES ${KOGRAD_TEST_UNLIKE_SPACES} SOURCES test_context.cpp)
  if(Cuda IN_LIST KOGRAD_GPU_SPACES)
    kograd_add_test_sources(gpu_streams SPACES Cuda SOURCES test_streams.cpp)
  endif()
endif()
