kograd_add_part(kograd_select_gpu
  gpu.cpp by_network.cpp by_probing.cpp by_sorting.cpp by_guided_probing.cpp
  by_team.cpp by_filter.cpp gradient.cpp)
