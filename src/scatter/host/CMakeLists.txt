kograd_add_part(kograd_scatter_host WITHOUT_KOKKOS
  buckets.cpp cache_tiles.cpp crowding.cpp decode.cpp engine.cpp gather.cpp grad_of_assign.cpp
  grad_of_extreme.cpp grad_of_product.cpp grad_of_sum.cpp hits.cpp index_check.cpp
  iteration_space.cpp loop_nest.cpp masks.cpp move.cpp plan_build.cpp regimes.cpp scatter.cpp
  scatter_grad.cpp sorted_points.cpp strided_block.cpp sum.cpp tile.cpp transfer.cpp wide_rows.cpp)

kograd_add_part(kograd_scatter_host_replay WITHOUT_KOKKOS plan_replay.cpp)
target_compile_options(kograd_scatter_host_replay PRIVATE -ffp-contract=off)
