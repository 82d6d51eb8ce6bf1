# The scatter and gather operators from outside, in the regimes that the library chooses.

kograd_add_test_sources(scatter WITHOUT_KOKKOS SOURCES test_portable_sum.cpp test_properties.cpp)

if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(scatter_of_given_types WITHOUT_KOKKOS SOURCES
    test_bad_indices.cpp test_examples.cpp test_finite_differences.cpp test_large.cpp
    test_refusals.cpp test_steps.cpp test_summation.cpp test_workspace.cpp)
endif()

add_subdirectory(gpu)
if(KOGRAD_HOST_SPACES)
  add_subdirectory(host)
endif()
add_subdirectory(plan)
