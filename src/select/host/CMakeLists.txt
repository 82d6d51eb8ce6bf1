kograd_add_part(kograd_select_host_regimes WITHOUT_KOKKOS
  candidates.cpp even_gradient.cpp grid.cpp host.cpp indexed_gradient.cpp job.cpp network_select.cpp
  pivot_select.cpp row_scanner.cpp sample_select.cpp sample_select_brackets.cpp
  sample_select_filter.cpp sample_select_params.cpp)
kograd_add_part(kograd_select_host_kernels WITHOUT_KOKKOS kernels.cpp)

if(KOGRAD_ENABLE_HIGHWAY)
  target_link_libraries(kograd_select_host_kernels PRIVATE hwy::hwy)
  target_compile_definitions(kograd_select_host_kernels PRIVATE KOGRAD_ENABLE_HIGHWAY)
endif()
