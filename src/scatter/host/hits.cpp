#include "scatter/host/hits.hpp"

#include <algorithm>

namespace kograd::impl::scatter::host {

void count_hits(const Points& points, std::int64_t* const hits) {
  if (hits == nullptr) {
    return;
  }
  if (points.is_row_wise) {
    for (std::int64_t row = 0, rows = points.rows, width = points.width; row < rows; ++row) {
      ++hits[points.cell_at(row) * width];
    }
    return;
  }
  for_each_point(points, Cells<std::int64_t>{hits, points.width},
                 [hits](const auto cell, auto /*i*/) { ++hits[cell]; });
}

void total_hits(const Tile& tile, const States states, const Range cells) {
  for (std::int64_t piece = 0; piece < states.count && tile.origin.space().is_row_wise(); ++piece) {
    std::int64_t* const hits = hits_in(states[piece]);
    for (std::int64_t first = cells.first; first < cells.end(); first += tile.width()) {
      std::fill_n(hits + first + 1, tile.width() - 1, std::int64_t{hits[first]});
    }
  }
  std::int64_t* const totals = hits_in(states[0]) + cells.first;
  for (std::int64_t piece = 1; piece < states.count; ++piece) {
    const std::int64_t* const hits = hits_in(states[piece]) + cells.first;
    for (std::int64_t i = 0; i < cells.count; ++i) {
      totals[i] += hits[i];
    }
  }
}

}  // namespace kograd::impl::scatter::host
