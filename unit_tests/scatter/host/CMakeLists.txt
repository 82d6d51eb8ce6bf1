# These tests bring their own threads, so one executable is enough.
find_package(Threads REQUIRED)
list(GET KOGRAD_HOST_SPACES 0 space)
kograd_add_test_sources(scatter_host WITHOUT_KOKKOS SPACES ${space} LIBRARIES Threads::Threads
  SOURCES forced_engine.cpp test_loops.cpp test_regimes.cpp)
if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(scatter_host_sums WITHOUT_KOKKOS SPACES ${space}
    SOURCES test_long_sums.cpp)
endif()
