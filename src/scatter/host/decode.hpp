/// \file
/// Turns blocks of indices into the numbers of cells.
#pragma once

#include "scatter/host/points.hpp"

#include <cstdint>

namespace kograd::impl::host_scatter {

/// Equal runs of points, and how the cells of their lanes advance.
struct Runs {
  std::int64_t count;
  std::int64_t length;
  std::int64_t first_cell;
  std::int64_t cell_stride;
  std::int64_t run_stride;
};

/// Of one index tensor: a slot is so many cells from the last. A bad index raises the alarm.
struct Slots {
  std::int64_t extent;
  std::int64_t stride;
  Alarm& alarm;
};

/// Each cell becomes that of its lane, moved by its index.
void set_cells(const Slots& slots, const Places& indices, const Runs& runs, std::int64_t* cells);

/// Moves each cell by its index.
void add_slots(const Slots& slots, const Places& indices, std::int64_t* cells);

}  // namespace kograd::impl::host_scatter
