kograd_add_test_sources(host_runners SPACES ${KOGRAD_HOST_SPACES} SOURCES runners.cpp)
kograd_add_test_sources(host_regimes WITHOUT_KOKKOS SPACES ${KOGRAD_HOST_SPACES}
  SOURCES test_params.cpp test_regimes.cpp)

if(KOGRAD_ENABLE_HIGHWAY)
  kograd_add_test_sources(host_targets WITHOUT_KOKKOS SPACES ${KOGRAD_HOST_SPACES}
    LIBRARIES hwy::hwy SOURCES test_targets.cpp)
endif()
