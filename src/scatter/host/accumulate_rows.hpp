/// \file
/// The loops of `scatter` for a row-wise block: each row of values meets a row of cells.
#pragma once

#include "primitives/simd/avx2.hpp"
#include "scatter/host/points.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// For a row-wise block of complex numbers or short vectors. \pre points.width <= Width
template <class Number, int Width = narrow_row, class Total>
void add_narrow_rows(const Points& points, const Cells<Total> cells) {
  if constexpr (Width > 1) {
    if (points.width < Width) {
      add_narrow_rows<Number, Width - 1>(points, cells);
      return;
    }
  }
  BlockBuffer<Number> block;
  const Number* const values = block.read(points.value);
  const Lookahead later_values(points.value);
  const std::int64_t* const rows = points.cells;
  const std::int64_t far_rows = cells.is_far ? points.located_rows - prefetch_points : 0;
  for (std::int64_t row = 0, count = points.rows; row < count; ++row) {
    later_values(row * Width);
    if (row < far_rows) {
      prefetch(cells.data + rows[row + prefetch_points] * cells.pitch, 0);
    }
    Total* const totals = cells.data + rows[row] * cells.pitch;
    Total sums[Width];
    for (int column = 0; column < Width; ++column) {
      sums[column] = totals[column] + values[row * Width + column];
    }
    std::copy_n(sums, Width, totals);
  }
}

template <class Reduction>
void accumulate_rows(const Points& points, const Cells<typename Reduction::Total> cells,
                     const Reduction reduction) {
  using Number = typename Reduction::Number;
  using Total = typename Reduction::Total;
  BlockBuffer<Number> block;
  StridedBlock value = points.value;
  if (!value.has_packed_rows() || !is_stored_as<Number>(value.type)) {
    value = packed_block(block.read(value), value.type, value.rows, value.width);
  }
  const std::int64_t width = points.width;
  const std::int64_t row_bytes = min<std::int64_t>(width * sizeof(Total), prefetch_bytes);
  const std::int64_t ahead = rows_ahead(row_bytes);
  cpu::with_widest_vectors([=, &points] {
    const auto* const all_values = reinterpret_cast<const Number*>(value.data);
    for (std::int64_t row = 0; row < points.rows; ++row) {
      if (cells.is_far && row + ahead < points.located_rows) {
        request_range(cells.data, points.cells[row + ahead] * cells.pitch * sizeof(Total),
                      row_bytes);
      }
      const Number* __restrict const values = all_values + value.offset(row);
      Total* __restrict const totals = cells.data + points.cells[row] * cells.pitch;
      const Lookahead later(all_values, value.later_offset(row + ahead) * sizeof(Number));
      for_each_ahead<Number>(width, {later}, [=](const auto i) {
        totals[i] = reduction.combine(totals[i], reduction.lift(values[i]));
      });
    }
  });
}

}  // namespace kograd::impl::scatter::host
