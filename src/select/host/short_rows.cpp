/// \file
/// Short rows: a tile with a row in each SIMD lane of a sorting network. A median needs only part
/// of a sort; other targets are all picked from the sorted tile.
#include "select/host/regimes.hpp"

#include <algorithm>
#include <vector>

namespace kograd::impl::cpu {
namespace {

/// The places of the targets, which take longer to compute than a very short row to sort.
template <class Key>
class PlaceTable {
 public:
  struct Entry {
    Pair<Key> ranks;
    double lean;
  };

  /// It lists the rows with the fewest NaNs, but no more than there are rows.
  explicit PlaceTable(const SelectProblem& problem)
      : rule_(problem.rule),
        length_(problem.row_length()),
        listed_(std::min({length_ + 1, problem.row_count(), std::int64_t{max_short_length}})) {
    entries_.reserve(rule_.targets * listed_);
    for (int target = 0; target < rule_.targets; ++target) {
      for (std::int64_t nans = 0; nans < listed_; ++nans) {
        entries_.push_back(compute(target, length_ - nans));
      }
    }
  }

  /// A function from a row's count of values to its entry. The ranks of an undefined row are that
  /// count.
  auto of(const int target) const {
    return [this, target, entries = &entries_[target * listed_], length = length_,
            listed = listed_](const std::int64_t values) {
      return length - values < listed ? entries[length - values] : compute(target, values);
    };
  }

 private:
  [[gnu::noinline]] Entry compute(const int target, const std::int64_t values) const {
    const Place place = rule_.is_undefined(values, length_) ? Place{{values, values}, 0}
                                                            : rule_.place(target, values);
    return {{static_cast<Key>(place.ranks.lower), static_cast<Key>(place.ranks.upper)},
            lean_of(place.weight)};
  }

  const RankRule& rule_;
  std::int64_t length_;
  std::int64_t listed_;
  std::vector<Entry> entries_;
};

/// The rows of one tile, from their keys to their results.
template <class Key>
class TileSelector {
 public:
  TileSelector(const Selection<Key>& selection, const TileMover<Key>& reader, const Range rows,
               const Tile<Key>& tile)
      : selection_(selection), reader_(reader), rows_(rows), tile_(tile) {}

  void select_middles(Key* wires) {
    reader_.kernels.select_columns(reader_.codec, MiddleRule(selection_.problem.rule), tile_, wires,
                                   selection_.result.wants_positions(), found_);
    write_counts();
    write_target(0, {found_.keys.lower, found_.keys.upper}, nullptr);
  }

  /// `sorted` may be the tile itself, unless positions are wanted.
  void sort_and_pick(const PlaceTable<Key>& places, Key* wires, Key* sorted) {
    reader_.kernels.sort_columns(reader_.codec, tile_, wires, sorted, found_.values);
    write_counts();
    const bool wants_positions = selection_.result.wants_positions();
    const bool are_whole =
        std::count(found_.values, found_.values + rows_.count, tile_.lines) == rows_.count;
    double leans[max_tile_rows];
    for (int target = 0; target < selection_.problem.rule.targets; ++target) {
      if (are_whole && !wants_positions) {
        const auto [ranks, lean] = places.of(target)(tile_.lines);
        std::fill_n(leans, lean == 0 ? 0 : rows_.count, lean);
        write_target(target,
                     {sorted + ranks.lower * tile_.pitch, sorted + ranks.upper * tile_.pitch},
                     lean == 0 ? nullptr : leans);
        continue;
      }
      pick(places, target, sorted, leans);
      if (wants_positions) {
        reader_.kernels.locate_in_columns(tile_, found_);
      }
      write_target(target, {found_.keys.lower, found_.keys.upper}, leans);
    }
  }

 private:
  /// The rank of an undefined row is that of its first NaN, so it gets that key.
  void pick(const PlaceTable<Key>& places, const int target, const Key* sorted, double* leans) {
    const std::int64_t pitch = tile_.pitch;
    const auto entry_of = places.of(target);
    const bool keeps_ranks = selection_.result.wants_positions();
    for (std::int64_t i = 0, rows = rows_.count; i < rows; ++i) {
      const auto [ranks, lean] = entry_of(found_.values[i]);
      if (keeps_ranks) {
        found_.ranks.lower[i] = ranks.lower;
        found_.ranks.upper[i] = ranks.upper;
      }
      found_.keys.lower[i] = sorted[ranks.lower * pitch + i];
      found_.keys.upper[i] = sorted[ranks.upper * pitch + i];
      leans[i] = lean;
    }
  }

  void write_counts() const {
    if (selection_.result.valid != nullptr) {
      for_each_step(selection_.problem.rows, rows_,
                    [&](const std::int64_t step, const RowOffsets& row) {
                      selection_.result.write_count(row, found_.values[step - rows_.first]);
                    });
    }
  }

  /// Without `leans`, the results are the middles of the keys.
  void write_target(const int target, const Pair<const Key*> keys, const double* leans) const {
    const SelectProblem& problem = selection_.problem;
    if (problem.missing.any() && !is_floating(problem.type)) {
      write_integers_with_holes(target, keys);
      return;
    }
    const ResultWriter<Key> result = selection_.result;
    const std::int64_t stride = problem.rows.run_stride(row_out);
    const bool fills_lanes = stride == 1 && !result.integers_to_double;
    for_each_run(problem.rows, rows_, [&](const Range run, const RowOffsets& start) {
      RowOffsets row = result.of_target(start, target);
      const std::int64_t end = run.end() - rows_.first;
      for (std::int64_t i = run.first - rows_.first; i < end;) {
        if (fills_lanes) {
          const std::int64_t done = reader_.kernels.store_results(
              result.codec, {keys.lower + i, keys.upper + i},
              leans == nullptr ? nullptr : leans + i, end - i,
              static_cast<std::byte*>(result.out) + row[row_out] * result.codec.size);
          i += done;
          row[row_out] += done;
        }
        // The key of an undefined row is that of NaN, which the writer knows.
        for (const std::int64_t last = min(i + max_lanes<Key>, end); i < last;
             ++i, row[row_out] += stride) {
          result.write_value(row, {keys.lower[i], keys.upper[i]},
                             leans == nullptr ? 0.5 : weight_of(leans[i]));
        }
      }
    });
    if (result.wants_positions()) {
      const bool skips_nans = problem.rule.skip_nan;
      for_each_step(problem.rows, rows_, [&](const std::int64_t step, const RowOffsets& row) {
        const std::int64_t i = step - rows_.first;
        const Key none = skips_nans && found_.values[i] == 0 ? -1 : 0;
        result.write_positions(result.of_target(row, target), {found_.positions.lower[i] | none,
                                                               found_.positions.upper[i] | none});
      });
    }
  }

  /// These have no key of NaN to say that a row is undefined, and some keys are ambiguous.
  void write_integers_with_holes(const int target, const Pair<const Key*> keys) const {
    const RankRule& rule = selection_.problem.rule;
    for_each_step(
        selection_.problem.rows, rows_, [&](const std::int64_t step, const RowOffsets& row) {
          const std::int64_t i = step - rows_.first;
          const std::int64_t values = found_.values[i];
          if (values == 0) {
            if (target == 0) {
              selection_.write_undefined({step, row}, -1);
            }
            return;
          }
          Answer<Key> answer{{keys.lower[i], keys.upper[i]}, {}};
          if (selection_.result.wants_positions()) {
            answer.positions = {found_.positions.lower[i], found_.positions.upper[i]};
          }
          selection_.write({step, row}, values, target, rule.place(target, values), answer);
        });
  }

  const Selection<Key>& selection_;
  const TileMover<Key>& reader_;
  Range rows_;
  Tile<Key> tile_;
  ColumnResults<Key> found_;
};

/// The buffer of a worker: the wires of a sort, the tile, and perhaps a sorted copy of it.
template <class Key>
struct Buffer {
  /// What the stack holds: the largest tile, with a pitch that is a cache line longer.
  static constexpr std::int64_t stack_size =
      tile_bytes / sizeof(Key) + 3 * max_short_length * max_lanes<Key>;

  std::int64_t length;
  int tiles;
  std::int64_t width = max_lanes<Key>;

  std::int64_t pitch() const { return pitch_for<Key>(width); }
  std::int64_t tile_start(const int tile) const {
    return wire_count(length) * max_lanes<Key> + tile * length * pitch();
  }
  std::int64_t size() const { return tile_start(tiles); }

  void widen_to(const std::int64_t bytes, const std::int64_t most_rows) {
    const std::int64_t lines = max<std::int64_t>(bytes / cache_line_bytes / length, 1);
    width = min(lines * max_lanes<Key>, most_rows);
  }
};

/// Whether rows beyond the short length are sorted faster than searched.
template <class Key>
bool is_worth_sorting(const Selection<Key>& selection) {
  const SelectProblem& problem = selection.problem;
  const Tuning& tuning = selection.tuning;
  const std::int64_t per_lane = problem.rule.is_middle()
                                    ? tuning.halved_length_per_lane
                                    : tuning.sorted_length_per_lane * problem.rule.targets;
  const int halves = rows_interleave(problem.rows, problem.elements()) ? 3 : 2;
  const std::int64_t longest = min(per_lane * kernels_for<Key>().lanes * halves / 2,
                                   tuning.sorted_length / (sizeof(Key) == 8 ? 2 : 1));
  return problem.row_length() <= longest &&
         problem.row_count() >= selection.threads.size() * max_lanes<Key> / 2;
}

}  // namespace

template <class Key>
bool select_short_rows(const Selection<Key>& selection) {
  const SelectProblem& problem = selection.problem;
  const std::int64_t length = problem.row_length();
  const bool is_short = length <= selection.tuning.short_length;
  if (!is_short && !is_worth_sorting(selection)) {
    return false;
  }
  const TileMover<Key> reader = selection.reader(problem.elements());
  const bool sorts = !problem.rule.is_middle();
  Buffer<Key> buffer{length, sorts && selection.result.wants_positions() ? 2 : 1};
  // Interleaved rows need a wide tile to be read well; others stay in the first-level cache.
  const bool interleaves = reader.grid.interleaves();
  const int workers = selection.threads.size();
  Key* workspace = nullptr;
  if (is_short || !interleaves) {
    buffer.widen_to((interleaves ? tile_bytes : slice_bytes) / buffer.tiles, max_tile_rows);
  } else {
    buffer.widen_to(middle_tile_bytes / buffer.tiles,
                    min<std::int64_t>(round_up(selection.rows().parts(workers), max_lanes<Key>),
                                      max_tile_rows / 4));
  }
  const auto fits = [&] {
    return buffer.size() <= Buffer<Key>::stack_size ||
           buffer.size() * workers <= selection.workspace_limit() / std::int64_t{sizeof(Key)};
  };
  while (!fits() && buffer.width > max_lanes<Key>) {
    buffer.width -= max_lanes<Key>;
  }
  if (!fits()) {
    return false;
  }
  if (buffer.size() > Buffer<Key>::stack_size) {
    workspace =
        reinterpret_cast<Key*>(selection.host.workspace(workers * buffer.size() * sizeof(Key)));
  }

  const auto places = sorts ? std::make_optional<PlaceTable<Key>>(problem) : std::nullopt;
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    alignas(cache_line_bytes) Key stack[Buffer<Key>::stack_size];
    Key* const keys = workspace == nullptr ? stack : workspace + worker * buffer.size();
    const Range rows = selection.rows().part(number, buffer.width);
    TileSelector<Key> selector(selection, reader, rows,
                               reader.load(problem.x, {rows, selection.steps()}, true,
                                           keys + buffer.tile_start(0), buffer.pitch()));
    if (places) {
      selector.sort_and_pick(*places, keys, keys + buffer.tile_start(buffer.tiles - 1));
    } else {
      selector.select_middles(keys);
    }
  };
  selection.threads.for_each("kograd::select::short_rows", selection.rows().parts(buffer.width),
                             select_tile);
  return true;
}

template bool select_short_rows(const Selection<std::int32_t>&);
template bool select_short_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
