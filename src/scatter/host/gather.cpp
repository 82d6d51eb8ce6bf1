/// \file
/// The gather. It reads straight from `x`, or through cache tiles if the points run across the
/// lines.
#include "scatter/host/cache_tiles.hpp"
#include "scatter/host/steps.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter::host {
namespace {

template <class Word>
class GatherFromTile final : public Kernel {
 public:
  explicit GatherFromTile(const ScatterProblem& problem) : Kernel(problem) {
    needs_.cell_bytes = needs_.whole_cell_bytes = sizeof(Word);
  }

  void accumulate(const Tile& tile, const States states, const std::int64_t piece,
                  const PointSource& /*points*/) const override {
    load_tile(tile, part::x, reinterpret_cast<Word*>(states[piece]));
  }

  void finalize(const Tile& /*tile*/, States /*states*/, Range /*rows*/) const override {}

  void write_value_grad(const Tile& tile, const States states, const std::int64_t piece,
                        const PointSource& points) const override {
    const Cells<const Word> cells{reinterpret_cast<const Word*>(states[piece]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, cells); });
  }
};

/// Neighbouring points of different lines read different cache lines of `x`, which a tile packs.
bool gather_through_tiles(const Step& step, const ScatterProblem& problem) {
  bool is_done = false;
  with_word(problem.type, [&](auto word) {
    const GatherFromTile<decltype(word)> kernel(problem);
    const CacheTiles tiles(step, problem, kernel);
    const ThreadGroup threads = step.threads(problem.point_count());
    is_done = tiles.fit() && 2 * tiles.count() >= threads.size();
    if (is_done) {
      tiles.run(threads);
    }
  });
  return is_done;
}

/// A slice axis along which `x` is packed. Read along it, each cache line of `x` is fetched once.
Axis* packed_slice_axis(Axes& axes, const std::int64_t size) {
  return std::find_if(axes.begin(), axes.end(), [size](const Axis& axis) {
    return axis.role == Role::slice && axis.strides[part::x] == 1 &&
           axis.extent * size >= cache_line_bytes;
  });
}

}  // namespace

void gather(const Step& step, const ScatterProblem& problem) {
  const std::int64_t size = size_of(problem.type);
  const bool only_moves = !problem.result.add && size_of(problem.result.type) == size;
  const std::int64_t slots = problem.slot_count();
  const bool is_dense = slots <= step.tuning.sparse_targets_per_point * problem.count(Role::entry);

  LoopNest nest{point_axes(problem), {}};
  nest.rows.sort_by_stride(part::result);
  nest.rows.merge();
  bool is_across = false;
  if (!nest.rows.is_empty()) {
    Axis* const packed = packed_slice_axis(nest.rows, size);
    const Axis& fastest = *nest.rows.begin();
    if (fastest.role == Role::slice) {
      nest.columns = nest.rows.take(nest.rows.begin());
    } else if (packed != nest.rows.end() && only_moves) {
      nest.columns = nest.rows.take(packed);
      is_across = true;
    } else if (fastest.role == Role::line && only_moves && is_dense &&
               problem.target_count() * size > step.tuning.tile_bytes &&
               gather_through_tiles(step, problem)) {
      return;
    }
  }

  const IterationSpace space(problem, nest, IterationSpace::Numbering::offsets, step);
  const bool is_far = !is_dense || slots * nest.columns.extent * size > near_bytes;
  const bool has_narrow_rows = space.is_row_wise() && nest.columns.extent <= narrow_row &&
                               nest.columns.strides[part::x] == 1;
  const auto fetch = [&](const Points& points, const StridedBlock& x) {
    with_word(problem.type, [&](auto word) {
      using Word = decltype(word);
      fetch_results<Word>(points, {reinterpret_cast<const Word*>(x.data), 1, is_far});
    });
  };
  const auto gather_elements = [&](const TileOrigin& origin, const StridedBlock& x,
                                   const Range block, PointTables& tables) {
    Points points = origin.points(block, tables);
    // In place of the values, the loop looks ahead through the next line of `x`.
    const StridedIndexer<1>& batches = space.indexer(part::cell);
    const std::int64_t place = batches.place_in_run(block.first);
    const std::int64_t next_line = block.first - place + batches.run_length();
    if (points.extent > place && next_line < space.point_rows()) {
      points.value = packed_block(x.data + (batches(next_line)[0] + place) * size, x.type, 1, 1);
    }
    fetch(points, x);
  };
  const auto gather_stretch = [&](const TileOrigin& origin, const Range rows) {
    const StridedBlock x = origin.origin_of(part::x);
    if (only_moves && has_narrow_rows) {
      DirectPoints(origin, rows).for_each_block([&](const Points& points) { fetch(points, x); });
      return;
    }
    PointTables tables;
    origin.for_each_located_block(rows, Direction::forwards, [&](const Range block) {
      if (only_moves && !space.is_row_wise()) {
        gather_elements(origin, x, block, tables);
        return;
      }
      const StridedBlock from =
          x.listed(origin.locate(block, tables.cells, true).cells, block.count);
      const StridedBlock to = origin.places(part::result, block, tables.result);
      if (!only_moves) {
        convert_block(from, to);
      } else if (is_across) {
        // The rows are turned in a BlockBuffer, which stays in the cache.
        with_word(problem.type, [&](auto word) { BlockBuffer<decltype(word)>::pass(from, to); });
      } else {
        move(from, to, space.is_streamed());
      }
    });
  };
  for_each_strip(step, "kograd::scatter::gather", space,
                 even_strip(nest.columns.extent, is_across ? transposed_strip : block_size),
                 gather_stretch);
}

}  // namespace kograd::impl::scatter::host
