/// \file
/// Moves between memory of any layout and the strips of kernels.hpp.
#pragma once

#include "core/walk.hpp"
#include "primitives/host_team.hpp"

#include <cstdint>

namespace kograd::impl::kron_apply::host {

/// A matrix whose columns start anywhere. Offsets and strides count elements.
struct Panel {
  void* data;
  const std::int64_t* starts;
  std::int64_t columns;
  std::int64_t rows;
  std::int64_t stride;
  int planes;
};

/// Writes the offset in `operand` of each of `steps`.
void list_offsets(const Walk<3>& walk, int operand, cpu::Range steps, std::int64_t* offsets);

/// Lanes past the last column get zeros. Strips are `pitch` reals apart.
template <class Real>
void load_strips(const Panel& panel, bool conjugate, Real* strips, std::int64_t pitch);

template <class Real>
void store_strips(const Panel& panel, bool add, Real* strips, std::int64_t pitch);

}  // namespace kograd::impl::kron_apply::host
