kograd_add_part(kograd_select_gpu
  network_select.cpp pivot_select.cpp sort_select.cpp bucket_select.cpp radix_select.cpp
  sample_select.cpp gradient.cpp)
