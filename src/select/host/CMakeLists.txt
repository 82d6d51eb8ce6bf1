kograd_add_part(kograd_select_host host.cpp)
kograd_add_part(kograd_select_host_regimes WITHOUT_KOKKOS
  even_gradient.cpp grid.cpp indexed_gradient.cpp long_brackets.cpp long_filter.cpp long_plan.cpp
  long_rows.cpp middle_rows.cpp regimes.cpp row_scanner.cpp selection.cpp short_rows.cpp sieved.cpp)
kograd_add_part(kograd_select_host_kernels WITHOUT_KOKKOS kernels.cpp)

if(KOGRAD_ENABLE_HIGHWAY)
  target_link_libraries(kograd_select_host_kernels PRIVATE hwy::hwy)
  target_compile_definitions(kograd_select_host_kernels PRIVATE KOGRAD_ENABLE_HIGHWAY)
endif()
