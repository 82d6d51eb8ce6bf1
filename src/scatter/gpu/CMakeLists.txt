# The parameters are always compiled, as the tests run the kernels on a simulated GPU too.
kograd_add_part(kograd_scatter_gpu_params WITHOUT_KOKKOS
  line_tiles.cpp listing.cpp numbering.cpp params.cpp partition.cpp plan_staging.cpp repacking.cpp
  route.cpp segment_params.cpp tile_builder.cpp)

if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_scatter_gpu elementwise.cpp reordering.cpp segmented_reduce.cpp tiles.cpp)
  kograd_add_part(kograd_scatter_gpu_replay plan_replay.cpp)
  target_compile_options(kograd_scatter_gpu_replay PRIVATE
    $<IF:$<BOOL:${KOGRAD_USES_NVCC}>,--fmad=false,-ffp-contract=off>)
endif()
