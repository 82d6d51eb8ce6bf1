/// \file
/// Reduce::assign and its gradient for tiles of wide rows. They first find the last point of each
/// row, so that every row is read at most once and written once.
#pragma once

#include "scatter/host/tile.hpp"

namespace kograd::impl::scatter::host {

/// Whether the functions below can do a tile: its rows are few, wide and packed, they are only
/// moved, and `out` is a tensor of its own that is written in full.
bool has_wide_rows_to_move(const ScatterProblem& problem, const Tile& tile);

void assign_wide_rows(const Tile& tile, const PointSource& points);

void grad_of_wide_rows(const Tile& tile, const PointSource& points);

}  // namespace kograd::impl::scatter::host
