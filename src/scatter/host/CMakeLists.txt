kograd_add_part(kograd_scatter_host host.cpp)
kograd_add_part(kograd_scatter_host_regimes WITHOUT_KOKKOS
  box.cpp buckets.cpp engine.cpp frame.cpp gather.cpp panels.cpp places.cpp regimes.cpp scans.cpp
  scatter.cpp share.cpp sum.cpp tile.cpp transfer.cpp wide_rows.cpp)
