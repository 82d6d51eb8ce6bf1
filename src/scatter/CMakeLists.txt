# The scatter and gather operators: their checks and composition, and an Engine for each backend.
kograd_add_part(kograd_scatter_composition WITHOUT_KOKKOS
  along_axis.cpp argument_check.cpp axes.cpp by_key.cpp compose.cpp index_map.cpp put_and_take.cpp
  put_grad.cpp scalar.cpp simplify.cpp steps.cpp subscript.cpp)
kograd_add_part(kograd_scatter_plan WITHOUT_KOKKOS plan/build.cpp plan/replay.cpp)
kograd_add_part(kograd_scatter operators.cpp)

# A plan gives the same bits on every backend, so each compiles its replay without fused
# multiply-adds.
if(KOGRAD_HOST_SPACES)
  add_subdirectory(host)
endif()
add_subdirectory(gpu)
