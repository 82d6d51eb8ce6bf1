/// \file
/// Short rows: a tile on the stack, with a row in each SIMD lane of a sorting network.
#include "select/host/regimes.hpp"

namespace kograd::impl::cpu {
namespace {

template <class Key>
void write_values(const Selection<Key>& selection, const Kernels<Key>& kernels, const Range rows,
                  const ShortResults<Key>& found) {
  const ResultWriter<Key> result = selection.result;
  const RowWalk& walk = selection.problem.rows;
  const std::int64_t stride = walk.run_stride(row_out);
  const bool fills_lanes =
      is_floating(result.codec.type) && result.codec.size == sizeof(Key) && stride == 1;
  for_each_run(walk, rows, [&](const Range run, RowOffsets row) {
    const Pair<const Key*> keys{found.keys.lower + (run.first - rows.first),
                                found.keys.upper + (run.first - rows.first)};
    std::int64_t done = 0;
    if (fills_lanes) {
      done = kernels.store_middles(result.codec, keys, run.count,
                                   static_cast<Key*>(result.out) + row[row_out]);
    }
    // The key of an undefined row is that of NaN, which the writer knows.
    for (row[row_out] += done; done < run.count; ++done, row[row_out] += stride) {
      result.write_value(row, {keys.lower[done], keys.upper[done]});
    }
  });
}

}  // namespace

template <class Key>
void select_short_rows(const Selection<Key>& selection) {
  constexpr std::int64_t tile_size = tile_bytes / sizeof(Key);
  const SelectProblem& problem = selection.problem;
  const TileMover<Key> reader = selection.reader(problem.elements());
  // Interleaved rows need a wide tile to be read well; others stay in the first-level cache.
  const std::int64_t size = reader.grid.interleaves() ? tile_size : slice_bytes / sizeof(Key);
  const std::int64_t lines = max<std::int64_t>(size / max_lanes<Key> / problem.row_length(), 1);
  const std::int64_t width = min<std::int64_t>(lines * max_lanes<Key>, max_tile_rows);

  const auto select_tile = [&](const std::int64_t number, int /*worker*/) {
    alignas(cache_line_bytes) Key keys[tile_size + max_short_length * max_lanes<Key>];
    ShortResults<Key> found;
    const ResultWriter<Key> result = selection.result;
    const Range rows = selection.rows().part(number, width);
    const Tile<Key> tile =
        reader.load(problem.x, {rows, selection.steps()}, true, keys, pitch_for<Key>(width));
    reader.kernels.select_columns(reader.codec, MiddleRule(problem.rule), tile,
                                  result.wants_positions(), found);
    write_values(selection, reader.kernels, rows, found);
    if (result.wants_positions()) {
      for_each_step(problem.rows, rows, [&](const std::int64_t step, const RowOffsets& row) {
        const std::int64_t i = step - rows.first;
        result.write_positions(row, {found.positions.lower[i], found.positions.upper[i]});
      });
    }
  };
  selection.team.for_each("kograd::select::short_rows", selection.rows().parts(width), select_tile);
}

template void select_short_rows(const Selection<std::int32_t>&);
template void select_short_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
