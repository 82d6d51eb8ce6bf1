# The GPU regimes of selection, each forced in turn.

kograd_add_test_sources(gpu_regimes WITHOUT_KOKKOS ${KOGRAD_TEST_ON_GPU}
  SOURCES test_forced_regimes.cpp test_key_bins.cpp test_params.cpp)
kograd_add_test_sources(gpu_launchers ${KOGRAD_TEST_ON_GPU} SOURCES launchers.cpp)
if(NOT KOGRAD_GPU_SPACES)
  set_source_files_properties(launchers.cpp PROPERTIES COMPILE_DEFINITIONS KOGRAD_TEST_SIMULATES_GPU)
endif()
