/// \file
/// The loops of `scatter` for a row-wise block: each row of values meets a row of cells.
#pragma once

#include "primitives/simd/avx2.hpp"
#include "scatter/host/points.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// For a row-wise block of complex numbers or short vectors. \pre points.width <= narrow_row
template <class Number, class Total>
void add_narrow_rows(const Points& points, const Cells<Total> cells) {
  BlockBuffer<Number> block;
  for_each_narrow_row(points, cells, block.read(points.value),
                      [](const auto width, Total* const totals, const Number* const values) {
                        Total sums[width()];
                        for (int column = 0; column < width; ++column) {
                          sums[column] = totals[column] + values[column];
                        }
                        std::copy_n(sums, width(), totals);
                      });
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
        request_range(cells.data, points.cell_at(row + ahead) * cells.pitch * sizeof(Total),
                      row_bytes);
      }
      const Number* __restrict const values = all_values + value.offset(row);
      Total* __restrict const totals = cells.data + points.cell_at(row) * cells.pitch;
      const Lookahead later(all_values, value.later_offset(row + ahead) * sizeof(Number));
      for_each_ahead<Number>(width, {later}, [=](const auto i) {
        totals[i] = reduction.combine(totals[i], reduction.lift(values[i]));
      });
    }
  });
}

}  // namespace kograd::impl::scatter::host
