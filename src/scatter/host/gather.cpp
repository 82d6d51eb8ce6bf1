/// \file
/// `gather`: straight from `x`, or through panels if the points run across the lines.
#include "scatter/host/panels.hpp"
#include "scatter/host/steps.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::host_scatter {
namespace {

template <class Word>
class GatherFromTile final : public Kernel {
 public:
  explicit GatherFromTile(const ScatterProblem& problem) : Kernel(problem) {
    needs_.cell_bytes = needs_.whole_cell_bytes = sizeof(Word);
  }

  void collect(const Tile& tile, const States states, const std::int64_t piece,
               const Stream& /*points*/) const override {
    load_tile(tile, part::x, reinterpret_cast<Word*>(states[piece]));
  }

  void settle(const Tile& /*tile*/, States /*states*/, Range /*rows*/) const override {}

  void hand_out(const Tile& tile, const States states, const std::int64_t piece,
                const Stream& points) const override {
    const Cells<const Word> cells{reinterpret_cast<const Word*>(states[piece]), tile.width()};
    points.for_each_block([&](const Points& block) { fetch_results(block, cells); });
  }
};

/// Neighbouring points of different lines read different cache lines of `x`, which a panel packs.
bool gather_through_panels(const Step& step, const ScatterProblem& problem) {
  bool is_done = false;
  with_word(problem.type, [&](auto word) {
    const GatherFromTile<decltype(word)> kernel(problem);
    const Panels panels(step, problem, kernel);
    const ThreadGroup threads = step.threads(problem.point_count());
    is_done = panels.fit() && 2 * panels.count() >= threads.size();
    if (is_done) {
      panels.run(threads);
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

  Frame frame{point_axes(problem), {}};
  frame.rows.sort_by_stride(part::result);
  frame.rows.merge();
  bool is_across = false;
  if (!frame.rows.is_empty()) {
    Axis* const packed = packed_slice_axis(frame.rows, size);
    const Axis& fastest = *frame.rows.begin();
    if (fastest.role == Role::slice) {
      frame.columns = frame.rows.take(frame.rows.begin());
    } else if (packed != frame.rows.end() && only_moves) {
      frame.columns = frame.rows.take(packed);
      is_across = true;
    } else if (fastest.role == Role::line && only_moves && is_dense &&
               problem.target_count() * size > step.tuning.tile_bytes &&
               gather_through_panels(step, problem)) {
      return;
    }
  }

  const Box box(problem, frame, Box::Numbering::offsets, step);
  const bool is_far = !is_dense || slots * size > near_bytes;
  const auto gather_elements = [&](const Site& site, const Places& x, const Range block,
                                   PointTables& tables) {
    Points points = site.points(block, tables);
    // In place of the values, the loop looks ahead through the next line of `x`.
    const StridedIndexer<1>& lanes = box.indexer(part::cell);
    const std::int64_t place = lanes.place_in_run(block.first);
    const std::int64_t next_line = block.first - place + lanes.run_length();
    if (points.extent > place && next_line < box.point_rows()) {
      points.value = packed_places(x.data + (lanes(next_line)[0] + place) * size, x.type, 1, 1);
    }
    with_word(problem.type, [&](auto word) {
      using Word = decltype(word);
      fetch_results<Word>(points, {reinterpret_cast<const Word*>(x.data), 1, is_far});
    });
  };
  const auto gather_stretch = [&](const Site& site, const Range rows) {
    const Places x = site.origin_of(part::x);
    const bool is_by_element = only_moves && !box.is_row_wise();
    PointTables tables;
    site.for_each_located_block(rows, Direction::forwards, [&](const Range block) {
      if (is_by_element) {
        gather_elements(site, x, block, tables);
        return;
      }
      const Places from = x.listed(site.locate(block, tables.cells, true).cells, block.count);
      const Places to = site.places(part::result, block, tables.result);
      if (!only_moves) {
        convey(from, to);
      } else if (is_across) {
        // The rows are turned in a Block, which stays in the cache.
        with_word(problem.type, [&](auto word) { Block<decltype(word)>::pass(from, to); });
      } else {
        move(from, to, box.is_streamed());
      }
    });
  };
  for_each_stretch(step, "kograd::scatter::gather", box,
                   even_strip(frame.columns.extent, is_across ? transposed_strip : block_size),
                   gather_stretch);
}

}  // namespace kograd::impl::host_scatter
