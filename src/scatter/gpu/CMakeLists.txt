# The plans are always compiled: the tests run the GPU regimes on a simulated GPU too.
kograd_add_part(kograd_scatter_gpu_plans WITHOUT_KOKKOS
  axes.cpp lines_plan.cpp listing.cpp numbering.cpp partition_plan.cpp plans.cpp repacking.cpp
  route.cpp run_plan.cpp sort_plan.cpp tile_planner.cpp)

if(KOGRAD_GPU_SPACES)
  kograd_add_part(kograd_scatter_gpu engine.cpp runs.cpp sort.cpp streams.cpp tiles.cpp)
endif()
