# The selection operators from outside, in the regimes that the library chooses.

kograd_add_test_sources(median WITHOUT_KOKKOS SOURCES
  median/test_examples.cpp median/test_properties.cpp median/test_row_lengths.cpp
  quantile/test_properties.cpp test_keys.cpp)

if(NOT KOGRAD_TYPES)
  kograd_add_test_sources(median_of_given_types WITHOUT_KOKKOS SOURCES
    median/test_errors.cpp median/test_finite_differences.cpp median/test_large.cpp
    quantile/test_errors.cpp quantile/test_large.cpp)
endif()

add_subdirectory(gpu)
add_subdirectory(host)
add_subdirectory(in_kernel)
