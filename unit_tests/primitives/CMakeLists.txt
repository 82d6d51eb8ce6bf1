kograd_add_test_sources(primitives WITHOUT_KOKKOS SOURCES test_fast_half.cpp test_work_stealing.cpp)
kograd_add_test_sources(gpu_launches SPACES ${KOGRAD_GPU_SPACES} SOURCES test_launches.cpp)
