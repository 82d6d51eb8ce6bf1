# The rest of the primitives are headers. The tests need the parameters for a simulated GPU too.
kograd_add_part(kograd_sort_params WITHOUT_KOKKOS sort/sort_params.cpp)
if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_sort sort/radix_sort.cpp)
endif()
