/// \file
/// A block of points whose targets are known, and the loop over it that all kernels use.
#pragma once

#include "scatter/host/lookahead.hpp"
#include "scatter/host/step.hpp"

#include <atomic>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace kograd::impl::scatter::host {

/// `wrap_index` in a form that baseline x86-64 can vectorise, as it compares no 64-bit lanes.
inline std::int64_t wrapped(const std::int64_t index, const std::int64_t extent) {
  return index + ((index >> 63) & extent);
}

enum class Direction : std::uint8_t { forwards, backwards };

/// A *cell* is the number of a target within a tile. These may also be the user's raw indices,
/// which are wrapped, checked, multiplied by `stride` and added to `base` as they are used. A
/// separate pass would leave memory idle.
struct CellNumbers {
  const std::int64_t* cells = nullptr;
  std::int64_t base = 0;
  std::int64_t stride = 1;  ///< It is 1 but in a gather of narrow rows.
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
    return base + number * stride;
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

  /// If `cells` is a copy of `index`, the next block is copied all at once. A loop must then look
  /// this many entries further ahead.
  std::int64_t index_lead = 0;

  Lookahead later_indices(const std::int64_t step = 1) const {
    return Lookahead(index, step).shifted(step * index_lead);
  }

  std::int64_t count() const { return rows * width; }
};

/// An array of cells: its rows start `pitch` elements apart.
template <class T>
struct Cells {
  T* data;
  std::int64_t pitch;
  bool is_far = false;  ///< Not in the cache.
};

/// Whether a few probes suggest that a block's cells lie close together, as those of sorted indices
/// and of meshes do. The processor then finds them by itself. `bytes` lie between two numbers.
inline bool is_local(const Points& points, const std::int64_t count, const std::int64_t bytes) {
  constexpr int probes = 4;
  bool are_close = count >= 2 * prefetch_points;
  for (int probe = 1; are_close && probe <= probes; ++probe) {
    const auto distance = static_cast<std::uint64_t>(points.cells[(count - 1) * probe / probes]) -
                          static_cast<std::uint64_t>(points.cells[0]);
    are_close = min(distance * bytes, -distance * bytes) <= local_bytes;
  }
  return are_close;
}

/// The loop that `for_each_point` and `for_each_narrow_row` share. It calls `visit(cell, i)` for
/// `count` entries of `points.cells`, and `look_ahead(i)` once for each cache line of them. The
/// targets of a cell are `Width` elements of `targets`.
template <Direction direction, int Width, class T, class Stride, class LookAhead, class Visit>
void for_each_cell(const Points& points, const std::int64_t count, const Cells<T> targets,
                   const Stride stride, const LookAhead look_ahead, const Visit visit) {
  constexpr std::int64_t step = direction == Direction::forwards ? 1 : -1;
  const std::int64_t* const numbers = points.cells;
  const std::int64_t length = points.runs == 1 ? count : count / points.runs;
  const std::int64_t bytes = targets.pitch * std::int64_t{sizeof(T)};
  const bool is_far = targets.is_far && !is_local(points, count, stride * bytes);
  const std::int64_t known_beyond =
      step > 0 ? max<std::int64_t>(points.located_rows - count, 0) : 0;
  std::int64_t i = step > 0 ? 0 : count - 1;
  std::int64_t end = i + length * step;

  // A copy that no store can change.
  CellNumbers own = points;
  const std::int64_t run_stride = points.run_stride * step;
  own.base -= step > 0 ? 0 : (points.runs - 1) * run_stride;

  const auto prefetch_group = [&] {
    look_ahead(i);
    if (is_far && (end - i) * step + known_beyond >= prefetch_points + index_group) {
      for (int member = 0; member < index_group; ++member) {
        const std::uint64_t later =
            wrapped(numbers[i + (prefetch_points + member) * step], own.extent);
        const std::uint64_t offset = (own.base + later * stride) * bytes;
        prefetch(targets.data, static_cast<std::int64_t>(offset));
        if constexpr (Width > 1) {
          prefetch(targets.data, static_cast<std::int64_t>(offset + (Width - 1) * sizeof(T)));
        }
      }
    }
  };
  const auto visit_until_negative_or_bad = [&] {
    for (; (end - i) * step >= index_group; i += index_group * step) {
      prefetch_group();
#pragma GCC unroll 8
      for (int member = 0; member < index_group; ++member) {
        const std::int64_t number = numbers[i + member * step];
        if (__builtin_expect(static_cast<std::uint64_t>(number) > own.last, 0)) {
          i += member * step;
          return;
        }
        visit(own.base + number * stride, i + member * step);
      }
    }
  };
  for (std::int64_t runs = points.runs; runs > 0; --runs) {
    visit_until_negative_or_bad();
    for (; i != end; i += step) {
      if (i % index_group == 0) {
        prefetch_group();
      }
      visit(own.cell_at(i), i);
    }
    end += length * step;
    own.base += run_stride;
  }
}

/// Calls `visit(cell, i)` for each point, where `cell` indexes `cells.data` and `i` counts through
/// the block. Single points also advance the Lookaheads `further`.
template <Direction direction = Direction::forwards, class T, class Visit, class... Further>
void for_each_point(const Points& points, const Cells<T> cells, const Visit visit,
                    const Further... further) {
  constexpr std::int64_t step = direction == Direction::forwards ? 1 : -1;
  const std::int64_t width = points.width;
  if (points.is_row_wise || cells.pitch != width) {
    CellNumbers own = points;
    const std::int64_t length = points.rows / points.runs;
    for (std::int64_t runs = 0; runs < points.runs; ++runs) {
      const std::int64_t run = step > 0 ? runs : points.runs - 1 - runs;
      own.base = points.base + run * points.run_stride;
      for (std::int64_t rows = 0; rows < length; ++rows) {
        const std::int64_t row = run * length + (step > 0 ? rows : length - 1 - rows);
        const std::int64_t first = own.cell_at(row) * cells.pitch;
        for (std::int64_t column = 0; column < width; ++column) {
          visit(first + column, row * width + column);
        }
      }
    }
    return;
  }
  const Lookahead streams[] = {
      points.later_indices(step), {points.value, step}, {points.result, step}, further...};
  for_each_cell<direction, 1>(
      points, points.count(), Cells<T>{cells.data, 1, cells.is_far},
      std::integral_constant<std::int64_t, 1>(),
      [&streams](const std::int64_t i) {
        for (const Lookahead& stream : streams) {
          stream(i);
        }
      },
      visit);
}

/// Calls `visit(width, cells_of_row, data_of_row)` for each row of a row-wise block, whose `width`
/// is then a constant. `data` holds the rows, packed. \pre points.width <= Width
template <int Width = narrow_row, class T, class Data, class Visit>
void for_each_narrow_row(const Points& points, const Cells<T> cells, Data* const data,
                         const Visit visit) {
  if constexpr (Width > 1) {
    if (points.width < Width) {
      for_each_narrow_row<Width - 1>(points, cells, data, visit);
      return;
    }
  }
  const auto look_ahead = [indices = points.later_indices(),
                           later = Lookahead(data, prefetch_bytes)](const std::int64_t row) {
    indices(row);
    for (int i = 0; i < index_group * Width; i += cache_line_bytes / sizeof(Data)) {
      later(row * Width + i);
    }
  };
  for_each_cell<Direction::forwards, Width>(
      points, points.rows, cells, points.stride, look_ahead, [=](const auto cell, const auto row) {
        visit(std::integral_constant<int, Width>(), cells.data + cell * cells.pitch,
              data + row * Width);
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
  if (points.is_row_wise && points.width <= narrow_row) {
    for_each_narrow_row(points, cells, results, [](const auto width, const T* from, T* to) {
      std::memcpy(to, from, width * sizeof(T));
    });
  } else {
    for_each_point(points, cells, [results, data = cells.data](const auto cell, const auto i) {
      results[i] = data[cell];
    });
  }
  block.store(results, points.result);
}

}  // namespace kograd::impl::scatter::host
