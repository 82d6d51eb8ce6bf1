kograd_add_part(kograd_scatter_host host.cpp)
kograd_add_part(kograd_scatter_host_regimes WITHOUT_KOKKOS
  box.cpp buckets.cpp crowding.cpp decode.cpp engine.cpp frame.cpp gather.cpp hits.cpp
  index_check.cpp masks.cpp move.cpp panels.cpp places.cpp regimes.cpp scatter.cpp share.cpp
  share_evenly.cpp share_with_extremes.cpp share_with_factors.cpp share_with_last.cpp
  sorted_points.cpp sum.cpp tile.cpp transfer.cpp wide_rows.cpp)
