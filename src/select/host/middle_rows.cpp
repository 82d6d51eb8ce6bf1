/// \file
/// Middle rows: a thread copies the keys of a few rows into its cache, and searches each there.
#include "select/host/regimes.hpp"
#include "select/host/sieved.hpp"

namespace kograd::impl::cpu {
namespace {

/// The memory of the next row, if it is one piece.
template <class Key>
Upcoming row_after(const SelectProblem& problem, const TileMover<Key>& reader, const Row& row) {
  const StridedIndexer<1>& steps = reader.grid.steps;
  if (steps.rank > 1 || steps.run_stride(0) != 1 || row.number + 1 == problem.row_count()) {
    return {};
  }
  const std::int64_t start = reader.grid.rows(row.number + 1)[0] + steps.origin[0];
  return {static_cast<const std::byte*>(problem.x) + start * reader.codec.size,
          steps.size * reader.codec.size};
}

template <class Key>
void select_row(const Selection<Key>& selection, const TileMover<Key>& reader, const Row& row,
                Key* keys, Key* scratch) {
  const SelectProblem& problem = selection.problem;
  const KeyCodec<Key>& codec = reader.codec;
  const std::int64_t length = problem.row_length();
  const auto find = [&](const Key key, std::int64_t skip) {
    return reader.kernels.find_tie(keys, length, key, skip);
  };
  const std::int64_t values = is_floating(codec.type) || reader.holes
                                  ? reader.kernels.count_up_to(keys, length, codec.greatest)
                                  : length;
  selection.result.write_count(row.offsets, values);
  if (problem.rule.is_undefined(values, length)) {
    selection.write_undefined(row, selection.wants_first_nan() ? find(missing_key<Key>(), 0) : -1);
    return;
  }
  const int targets = problem.rule.targets;
  Place places[RankRule::max_targets];
  Selected<Key> selected[RankRule::max_targets];
  for (int i = 0; i < targets; ++i) {
    places[i] = problem.rule.place(selection.ascending[i], values);
  }
  SievedSearch<Key>(reader, selection.tuning)
      .select_all(
          Sieved<Key>::whole(codec, keys, length, values),
          {places, selected, targets, targets > 1 ? row_after(problem, reader, row) : Upcoming()},
          scratch);
  for (int i = 0; i < targets; ++i) {
    selection.write(row, values, selection.ascending[i], places[i],
                    selection.answer(selected[i], places[i].ranks, find));
  }
}

}  // namespace

template <class Key>
bool select_middle_rows(const Selection<Key>& selection) {
  constexpr std::int64_t key_size = sizeof(Key);
  const SelectProblem& problem = selection.problem;
  const std::int64_t length = problem.row_length();
  const int targets = problem.rule.targets;
  if (ceil_div(length, targets * (targets + 1) / 2) > selection.tuning.middle_length) {
    return false;
  }
  const TileMover<Key> reader = selection.reader(problem.elements());
  const std::int64_t pitch = pitch_for<Key>(length + max_lanes<Key>);
  const std::int64_t scratch_size =
      pitch_for<Key>(SievedSearch<Key>(reader, selection.tuning).scratch_size(length, targets));

  // The least tile that uses whole cache lines, and the one that reads fastest.
  std::int64_t least_width = 1;
  std::int64_t width = max<std::int64_t>(middle_batch_bytes / key_size / length, 1);
  if (reader.grid.rows_share_lines(reader.codec.size)) {
    least_width = min<std::int64_t>(max_lanes<Key>, reader.grid.neighbours(reader.codec.size));
    const std::int64_t in_cache = middle_tile_bytes / key_size / pitch / max_lanes<Key>;
    width = clamp<std::int64_t>(in_cache * max_lanes<Key>, least_width, max_tile_rows / 4);
  }
  const std::int64_t limit = selection.workspace_limit() / key_size;
  const int workers = selection.threads.size();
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
  const ThreadGroup threads = selection.threads.at_most(limit / share);
  const bool fits_stack = share * key_size <= tile_bytes;
  Key* const workspace =
      fits_stack
          ? nullptr
          : reinterpret_cast<Key*>(selection.host.workspace(threads.size() * share * key_size));
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    alignas(cache_line_bytes) Key stack[tile_bytes / sizeof(Key)];
    Key* const scratch = fits_stack ? stack : workspace + worker * share;
    const Range rows = selection.rows().part(number, width);
    const Tile<Key> tile =
        reader.load(problem.x, {rows, selection.steps()}, false, scratch + scratch_size, pitch);
    for_each_step(problem.rows, rows, [&](const std::int64_t step, const RowOffsets& row) {
      select_row(selection, reader, {step, row}, tile.line(step - rows.first), scratch);
    });
  };
  threads.for_each("kograd::select::middle_rows", selection.rows().parts(width), select_tile);
  return true;
}

template bool select_middle_rows(const Selection<std::int32_t>&);
template bool select_middle_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
