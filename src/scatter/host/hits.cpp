#include "scatter/host/hits.hpp"

namespace kograd::impl::host_scatter {

void count_hits(const Points& points, std::int64_t* const hits) {
  if (hits == nullptr) {
    return;
  }
  for_each_point(points, Cells<std::int64_t>{hits, points.width},
                 [hits](const auto cell, auto /*i*/) { ++hits[cell]; });
}

void total_hits(const States states, const Range cells) {
  std::int64_t* const totals = hits_in(states[0]) + cells.first;
  for (std::int64_t piece = 1; piece < states.count; ++piece) {
    const std::int64_t* const hits = hits_in(states[piece]) + cells.first;
    for (std::int64_t i = 0; i < cells.count; ++i) {
      totals[i] += hits[i];
    }
  }
}

}  // namespace kograd::impl::host_scatter
