/// \file
/// Middle rows: a thread copies the keys of a few rows into its cache, and searches each there.
#include "select/host/regimes.hpp"

namespace kograd::impl::cpu {
namespace {

template <class Key>
void select_row(const Selection<Key>& selection, const Kernels<Key>& kernels, const RowOffsets& row,
                Key* keys, Key* scratch) {
  const ResultWriter<Key>& result = selection.result;
  const RankRule& rule = selection.problem.rule;
  const std::int64_t length = selection.problem.row_length();
  const auto find = [&](const Key key, std::int64_t skip) {
    return kernels.find_tie(keys, length, key, skip);
  };
  const std::int64_t values = is_floating(result.codec.type)
                                  ? kernels.count_up_to(keys, length, result.codec.greatest)
                                  : length;
  if (rule.is_undefined(values, length)) {
    result.write_undefined(row);
    if (result.wants_positions()) {
      const std::int64_t position = rule.skip_nan ? -1 : find(missing_key<Key>(), 0);
      result.write_positions(row, {position, position});
    }
    return;
  }
  const Pair<std::int64_t> ranks = rule.ranks(0, values);
  const Selected<Key> selected = kernels.select(
      result.codec,
      {keys, length, values, ranks, scratch, length / 3, selection.tuning.barren_rounds});
  result.write_value(row, selected.keys);
  if (result.wants_positions()) {
    const Pair<std::int64_t> ties = tie_numbers(selected, ranks);
    const std::int64_t lower = find(selected.keys.lower, ties.lower);
    result.write_positions(
        row, {lower, ranks.upper == ranks.lower ? lower : find(selected.keys.upper, ties.upper)});
  }
}

}  // namespace

template <class Key>
bool select_middle_rows(const Selection<Key>& selection) {
  constexpr std::int64_t key_size = sizeof(Key);
  const SelectProblem& problem = selection.problem;
  const std::int64_t length = problem.row_length();
  const TileMover<Key> reader = selection.reader(problem.elements());
  const std::int64_t pitch = pitch_for<Key>(length + max_lanes<Key>);
  const std::int64_t scratch_size = pitch_for<Key>(length / 3 + 2 * max_lanes<Key>);

  // The least tile that uses whole cache lines, and the one that reads fastest.
  std::int64_t least_width = 1;
  std::int64_t width = max<std::int64_t>(middle_batch_bytes / key_size / length, 1);
  if (reader.grid.rows_share_lines(reader.codec.size)) {
    least_width = min<std::int64_t>(max_lanes<Key>, problem.row_count());
    const std::int64_t in_cache = middle_tile_bytes / key_size / pitch / max_lanes<Key>;
    width = clamp<std::int64_t>(in_cache * max_lanes<Key>, least_width, max_tile_rows / 4);
  }
  const std::int64_t limit = selection.workspace_limit() / key_size;
  const int workers = selection.team.size();
  const std::int64_t affordable =
      min((limit / workers - scratch_size) / pitch, ceil_div(problem.row_count(), workers));
  const bool is_crowded = affordable < least_width || problem.row_count() < workers;
  if (is_crowded && length >= selection.tuning.crowded_length) {
    return false;
  }
  if (affordable < width) {
    width = max<std::int64_t>(
        affordable - (affordable > least_width ? affordable % least_width : 0), 1);
  }

  const std::int64_t share = width * pitch + scratch_size;
  const Team team = selection.team.at_most(limit / share);
  const bool fits_stack = share * key_size <= tile_bytes;
  Key* const workspace =
      fits_stack ? nullptr
                 : reinterpret_cast<Key*>(selection.host.workspace(team.size() * share * key_size));
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    alignas(cache_line_bytes) Key stack[tile_bytes / sizeof(Key)];
    Key* const scratch = fits_stack ? stack : workspace + worker * share;
    const Range rows = selection.rows().part(number, width);
    const Tile<Key> tile =
        reader.load(problem.x, {rows, selection.steps()}, false, scratch + scratch_size, pitch);
    for_each_step(problem.rows, rows, [&](const std::int64_t step, const RowOffsets& row) {
      select_row(selection, reader.kernels, row, tile.line(step - rows.first), scratch);
    });
  };
  team.for_each("kograd::select::middle_rows", selection.rows().parts(width), select_tile);
  return true;
}

template bool select_middle_rows(const Selection<std::int32_t>&);
template bool select_middle_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
