# The scatter and gather operators: their checks and composition, and an Engine for each backend.
kograd_add_part(kograd_scatter_composition WITHOUT_KOKKOS
  along_axis.cpp argument_check.cpp by_key.cpp compose.cpp put_and_take.cpp put_grad.cpp scalar.cpp
  selection.cpp simplify.cpp steps.cpp subscript.cpp)
kograd_add_part(kograd_scatter scatter.cpp)

if(KOGRAD_HOST_SPACES)
  add_subdirectory(host)
endif()
add_subdirectory(gpu)
add_subdirectory(plan)
