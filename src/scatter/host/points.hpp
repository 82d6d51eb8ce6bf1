/// \file
/// A block of points whose targets are known, and the loop over it that all kernels use.
#pragma once

#include "scatter/host/lookahead.hpp"
#include "scatter/host/step.hpp"

#include <atomic>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// `wrap_index` in a form that baseline x86-64 can vectorise, as it compares no 64-bit lanes.
inline std::int64_t wrapped(const std::int64_t index, const std::int64_t extent) {
  return index + ((index >> 63) & extent);
}

enum class Direction : std::uint8_t { forwards, backwards };

/// A *cell* is the number of a target within a tile. These may also be the user's raw indices,
/// which are wrapped, checked and added to `base` as they are used. A separate pass would leave
/// memory idle.
struct CellNumbers {
  const std::int64_t* cells = nullptr;
  std::int64_t base = 0;
  std::int64_t extent = 0;
  std::uint64_t last = ~std::uint64_t{0};
  BadIndexFlag* bad_index = nullptr;

  /// What entry `i` of `cells` stands for.
  std::int64_t cell_at(const std::int64_t i) const {
    const std::int64_t number = wrapped(cells[i], extent);
    if (__builtin_expect(static_cast<std::uint64_t>(number) > last, 0)) {
      bad_index->store(true, std::memory_order_relaxed);
      return base;
    }
    return base + number;
  }
};

struct Points : CellNumbers {
  std::int64_t rows = 0;
  std::int64_t width = 1;

  /// If so, `cells` has one entry for each row, which numbers a row of cells. If not, it has one
  /// for each point.
  bool is_row_wise = false;

  /// The user's indices may come in several equal runs, for each of which `base` moves on.
  std::int64_t runs = 1;
  std::int64_t run_stride = 0;

  /// In a row-wise block `cells` may reach past `rows`, to this many entries.
  std::int64_t located_rows = 0;

  /// The number of the first row among the points of its tile.
  std::int64_t ordinal = 0;

  /// Their rows are those of the block only if it is row-wise.
  StridedBlock value;
  StridedBlock result;

  /// The index, if it is read where it lies: a later block will want what follows it.
  StridedBlock index;

  std::int64_t count() const { return rows * width; }
};

/// An array of cells: its rows start `pitch` elements apart.
template <class T>
struct Cells {
  T* data;
  std::int64_t pitch;
  bool is_far = false;  ///< Not in the cache.
};

/// Calls `visit(cell, i)` for each point, where `cell` indexes `cells.data` and `i` counts through
/// the block. Single points also advance the Lookaheads `further`.
template <Direction direction = Direction::forwards, class T, class Visit, class... Further>
void for_each_point(const Points& points, const Cells<T> cells, const Visit visit,
                    const Further... further) {
  constexpr std::int64_t step = direction == Direction::forwards ? 1 : -1;
  const std::int64_t* const numbers = points.cells;
  const std::int64_t width = points.width;
  const std::int64_t extent = points.extent;
  const std::uint64_t last = points.last;
  const bool is_row_wise = points.is_row_wise || cells.pitch != width;
  const std::int64_t count = is_row_wise ? points.rows : points.count();
  const std::int64_t length = points.runs == 1 ? count : count / points.runs;
  std::int64_t i = step > 0 ? 0 : count - 1;
  std::int64_t end = i + length * step;

  // A copy that no store can change.
  CellNumbers own = points;
  const std::int64_t run_stride = points.run_stride * step;
  own.base -= step > 0 ? 0 : (points.runs - 1) * run_stride;
  const auto for_each_run = [&](const auto visit_run) {
    for (std::int64_t runs = points.runs; runs > 0; --runs) {
      visit_run();
      end += length * step;
      own.base += run_stride;
    }
  };
  if (is_row_wise) {
    for_each_run([&] {
      for (; i != end; i += step) {
        const std::int64_t first = own.cell_at(i) * cells.pitch;
        for (std::int64_t column = 0; column < width; ++column) {
          visit(first + column, i * width + column);
        }
      }
    });
    return;
  }

  // A group is a cache line of indices.
  constexpr int group = cache_line_bytes / sizeof(std::int64_t);
  const Lookahead streams[] = {
      {points.index, step}, {points.value, step}, {points.result, step}, further...};
  const auto look_ahead = [&] {
    for (const Lookahead& stream : streams) {
      stream(i);
    }
    if (cells.is_far && (end - i) * step >= prefetch_points + group) {
      for (int member = 0; member < group; ++member) {
        const std::uint64_t later = wrapped(numbers[i + (prefetch_points + member) * step], extent);
        prefetch(cells.data, static_cast<std::int64_t>((own.base + later) * sizeof(T)));
      }
    }
  };
  const auto visit_until_negative_or_bad = [&] {
    for (; (end - i) * step >= group; i += group * step) {
      look_ahead();
#pragma GCC unroll 8
      for (int member = 0; member < group; ++member) {
        const std::int64_t number = numbers[i + member * step];
        if (__builtin_expect(static_cast<std::uint64_t>(number) > last, 0)) {
          i += member * step;
          return;
        }
        visit(own.base + number, i + member * step);
      }
    }
  };
  for_each_run([&] {
    visit_until_negative_or_bad();
    for (; i != end; i += step) {
      if (i % group == 0) {
        look_ahead();
      }
      visit(own.cell_at(i), i);
    }
  });
}

/// Whether a few probes suggest that the single points of a block come in long runs of one cell.
inline bool has_long_runs(const Points& points) {
  if (points.width > 1 || points.runs > 1 || points.rows < 4 * long_run) {
    return false;
  }
  int found = 0;
  for (std::int64_t quarter = 0; quarter < 4; ++quarter) {
    const std::int64_t* const probe = points.cells + quarter * long_run;
    found += probe[0] == probe[long_run / 7] && probe[0] == probe[long_run / 3] ? 1 : 0;
  }
  return found >= 3;
}

/// Stores `cells[cell]` as the result of each point.
template <class T>
void fetch_results(const Points& points, const Cells<const T> cells) {
  BlockBuffer<T> block;
  T* const results = block.write_buffer(points.result);
  for_each_point(points, cells, [results, data = cells.data](const auto cell, const auto i) {
    results[i] = data[cell];
  });
  block.store(results, points.result);
}

}  // namespace kograd::impl::scatter::host
