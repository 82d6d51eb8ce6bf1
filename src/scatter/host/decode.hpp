/// \file
/// Turns blocks of indices into the numbers of cells.
#pragma once

#include "scatter/host/points.hpp"

#include <cstdint>

namespace kograd::impl::scatter::host {

/// Equal runs of points, and how their cells advance along the batch axes.
struct Runs {
  std::int64_t count;
  std::int64_t length;
  std::int64_t first_cell;
  std::int64_t cell_stride;
  std::int64_t run_stride;
};

/// How one index tensor moves a cell. A bad index sets the flag.
struct Slots {
  std::int64_t extent;
  std::int64_t stride;
  BadIndexFlag& bad_index;
};

/// Sets each cell from its batch axes and its index.
void set_cells(const Slots& slots, const StridedBlock& indices, const Runs& runs,
               std::int64_t* cells);

/// Moves each cell by its index.
void add_slots(const Slots& slots, const StridedBlock& indices, std::int64_t* cells);

}  // namespace kograd::impl::scatter::host
