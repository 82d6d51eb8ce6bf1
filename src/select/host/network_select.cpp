/// \file
/// Selection by sorting networks, for short rows. A tile of rows is transposed so that each SIMD
/// lane holds one row, and one network sorts all lanes at once. A median needs only part of a sort.
/// For other queries the tile is sorted fully, and every rank is read from it.
#include "select/host/job.hpp"

#include <algorithm>
#include <vector>

namespace kograd::impl::select::host {
namespace {

/// Caches the ranks of each query by a row's number of values. Computing them takes longer than
/// sorting a very short row.
template <class Key>
class RankTable {
 public:
  struct Entry {
    Pair<Key> ranks;
    double signed_weight;
  };

  /// It has entries for the smallest numbers of NaNs, but no more entries than there are rows.
  explicit RankTable(const SelectProblem& problem)
      : rule_(problem.rule),
        length_(problem.row_length()),
        listed_(std::min({length_ + 1, problem.row_count(), std::int64_t{max_short_length}})) {
    entries_.reserve(rule_.queries * listed_);
    for (int query = 0; query < rule_.queries; ++query) {
      for (std::int64_t nans = 0; nans < listed_; ++nans) {
        entries_.push_back(compute(query, length_ - nans));
      }
    }
  }

  /// Returns a function from a row's number of values to its entry. For an undefined row, both
  /// ranks are that number.
  auto of(const int query) const {
    return [this, query, entries = &entries_[query * listed_], length = length_,
            listed = listed_](const std::int64_t values) {
      return length - values < listed ? entries[length - values] : compute(query, values);
    };
  }

 private:
  [[gnu::noinline]] Entry compute(const int query, const std::int64_t values) const {
    const WeightedRanks wanted = rule_.is_undefined(values, length_)
                                     ? WeightedRanks{{values, values}, 0}
                                     : rule_.weighted_ranks(query, values);
    return {{static_cast<Key>(wanted.ranks.lower), static_cast<Key>(wanted.ranks.upper)},
            signed_weight_of(wanted.weight)};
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
  TileSelector(const SelectJob<Key>& job, const TileMover<Key>& reader, const Range rows,
               const Tile<Key>& tile)
      : job_(job), reader_(reader), rows_(rows), tile_(tile) {}

  void select_middles(Key* wires) {
    reader_.kernels.select_columns(reader_.codec, MiddleRule(job_.problem.rule), tile_, wires,
                                   job_.result.wants_positions(), found_);
    write_counts();
    write_query(0, {found_.keys.lower, found_.keys.upper}, nullptr);
  }

  /// `sorted` may be the tile itself, unless positions are wanted.
  void sort_and_pick(const RankTable<Key>& table, Key* wires, Key* sorted) {
    reader_.kernels.sort_columns(reader_.codec, tile_, wires, sorted, found_.values);
    write_counts();
    const bool wants_positions = job_.result.wants_positions();
    const bool are_whole =
        std::count(found_.values, found_.values + rows_.count, tile_.lines) == rows_.count;
    double signed_weights[max_tile_rows];
    for (int query = 0; query < job_.problem.rule.queries; ++query) {
      if (are_whole && !wants_positions) {
        const auto [ranks, signed_weight] = table.of(query)(tile_.lines);
        std::fill_n(signed_weights, signed_weight == 0 ? 0 : rows_.count, signed_weight);
        write_query(query, {sorted + ranks.lower * tile_.pitch, sorted + ranks.upper * tile_.pitch},
                    signed_weight == 0 ? nullptr : signed_weights);
        continue;
      }
      pick(table, query, sorted, signed_weights);
      if (wants_positions) {
        reader_.kernels.locate_in_columns(tile_, found_);
      }
      write_query(query, {found_.keys.lower, found_.keys.upper}, signed_weights);
    }
  }

 private:
  /// The rank of an undefined row is that of its first NaN, so it gets the key of NaN.
  void pick(const RankTable<Key>& table, const int query, const Key* sorted,
            double* signed_weights) {
    const std::int64_t pitch = tile_.pitch;
    const auto entry_of = table.of(query);
    const bool keeps_ranks = job_.result.wants_positions();
    for (std::int64_t i = 0, rows = rows_.count; i < rows; ++i) {
      const auto [ranks, signed_weight] = entry_of(found_.values[i]);
      if (keeps_ranks) {
        found_.ranks.lower[i] = ranks.lower;
        found_.ranks.upper[i] = ranks.upper;
      }
      found_.keys.lower[i] = sorted[ranks.lower * pitch + i];
      found_.keys.upper[i] = sorted[ranks.upper * pitch + i];
      signed_weights[i] = signed_weight;
    }
  }

  void write_counts() const {
    if (job_.result.valid != nullptr) {
      for_each_step(job_.problem.rows, rows_, [&](const std::int64_t step, const RowOffsets& row) {
        job_.result.write_count(row, found_.values[step - rows_.first]);
      });
    }
  }

  /// If `signed_weights` is null, the results are the means of the keys.
  void write_query(const int query, const Pair<const Key*> keys,
                   const double* signed_weights) const {
    const SelectProblem& problem = job_.problem;
    if (problem.missing.any() && !is_floating(problem.type)) {
      write_integers_with_missing(query, keys);
      return;
    }
    const ResultWriter<Key> result = job_.result;
    const std::int64_t stride = problem.rows.run_stride(row_out);
    const bool fills_lanes = stride == 1 && !result.integers_to_double;
    for_each_run(problem.rows, rows_, [&](const Range run, const RowOffsets& start) {
      RowOffsets row = result.of_query(start, query);
      const std::int64_t end = run.end() - rows_.first;
      for (std::int64_t i = run.first - rows_.first; i < end;) {
        if (fills_lanes) {
          const std::int64_t done = reader_.kernels.store_results(
              result.codec, {keys.lower + i, keys.upper + i},
              signed_weights == nullptr ? nullptr : signed_weights + i, end - i,
              static_cast<std::byte*>(result.out) + row[row_out] * result.codec.size);
          i += done;
          row[row_out] += done;
        }
        // An undefined row has the key of NaN, for which the writer stores NaN.
        for (const std::int64_t last = min(i + max_lanes<Key>, end); i < last;
             ++i, row[row_out] += stride) {
          result.write_value(row, {keys.lower[i], keys.upper[i]},
                             signed_weights == nullptr ? 0.5 : weight_of(signed_weights[i]));
        }
      }
    });
    if (result.wants_positions()) {
      const bool skips_nans = problem.rule.skip_nan;
      for_each_step(problem.rows, rows_, [&](const std::int64_t step, const RowOffsets& row) {
        const std::int64_t i = step - rows_.first;
        const Key none = skips_nans && found_.values[i] == 0 ? -1 : 0;
        result.write_positions(result.of_query(row, query), {found_.positions.lower[i] | none,
                                                             found_.positions.upper[i] | none});
      });
    }
  }

  /// Integers have no NaN key to mark an undefined row, and with missing elements two values may
  /// share a key.
  void write_integers_with_missing(const int query, const Pair<const Key*> keys) const {
    const RankRule& rule = job_.problem.rule;
    for_each_step(job_.problem.rows, rows_, [&](const std::int64_t step, const RowOffsets& row) {
      const std::int64_t i = step - rows_.first;
      const std::int64_t values = found_.values[i];
      if (values == 0) {
        if (query == 0) {
          job_.write_undefined({step, row}, -1);
        }
        return;
      }
      QueryResult<Key> answer{{keys.lower[i], keys.upper[i]}, {}};
      if (job_.result.wants_positions()) {
        answer.positions = {found_.positions.lower[i], found_.positions.upper[i]};
      }
      job_.write({step, row}, values, query, rule.weighted_ranks(query, values), answer);
    });
  }

  const SelectJob<Key>& job_;
  const TileMover<Key>& reader_;
  Range rows_;
  Tile<Key> tile_;
  ColumnResults<Key> found_;
};

/// The buffer of a worker: the wires of a sort, the tile, and perhaps a sorted copy of it.
template <class Key>
struct Buffer {
  /// The keys on the stack: enough for the largest tile, with a pitch that is one cache line
  /// longer.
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
bool is_worth_sorting(const SelectJob<Key>& job) {
  const SelectProblem& problem = job.problem;
  const Tuning& tuning = job.tuning;
  const std::int64_t per_lane = problem.rule.is_middle()
                                    ? tuning.halved_length_per_lane
                                    : tuning.sorted_length_per_lane * problem.rule.queries;
  const int halves = rows_interleave(problem.rows, problem.elements()) ? 3 : 2;
  const std::int64_t longest = min(per_lane * kernels_for<Key>().lanes * halves / 2,
                                   tuning.sorted_length / (sizeof(Key) == 8 ? 2 : 1));
  return problem.row_length() <= longest &&
         problem.row_count() >= job.threads.size() * max_lanes<Key> / 2;
}

}  // namespace

template <class Key>
bool try_network_select(const SelectJob<Key>& job) {
  const SelectProblem& problem = job.problem;
  const std::int64_t length = problem.row_length();
  const bool is_short = length <= job.tuning.short_length;
  if (!is_short && !is_worth_sorting(job)) {
    return false;
  }
  const TileMover<Key> reader = job.reader(problem.elements());
  const bool sorts = !problem.rule.is_middle();
  Buffer<Key> buffer{length, sorts && job.result.wants_positions() ? 2 : 1};
  // Interleaved rows need a wide tile to be read well; others stay in the first-level cache.
  const bool interleaves = reader.grid.interleaves();
  const int workers = job.threads.size();
  Key* workspace = nullptr;
  if (is_short || !interleaves) {
    buffer.widen_to((interleaves ? tile_bytes : slice_bytes) / buffer.tiles, max_tile_rows);
  } else {
    buffer.widen_to(
        middle_tile_bytes / buffer.tiles,
        min<std::int64_t>(round_up(job.rows().parts(workers), max_lanes<Key>), max_tile_rows / 4));
  }
  const auto fits = [&] {
    return buffer.size() <= Buffer<Key>::stack_size ||
           buffer.size() * workers <= job.workspace_limit() / std::int64_t{sizeof(Key)};
  };
  while (!fits() && buffer.width > max_lanes<Key>) {
    buffer.width -= max_lanes<Key>;
  }
  if (!fits()) {
    return false;
  }
  if (buffer.size() > Buffer<Key>::stack_size) {
    workspace = reinterpret_cast<Key*>(job.host.workspace(workers * buffer.size() * sizeof(Key)));
  }

  const auto table = sorts ? std::make_optional<RankTable<Key>>(problem) : std::nullopt;
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    alignas(cache_line_bytes) Key stack[Buffer<Key>::stack_size];
    Key* const keys = workspace == nullptr ? stack : workspace + worker * buffer.size();
    const Range rows = job.rows().part(number, buffer.width);
    TileSelector<Key> selector(job, reader, rows,
                               reader.load(problem.x, {rows, job.steps()}, true,
                                           keys + buffer.tile_start(0), buffer.pitch()));
    if (table) {
      selector.sort_and_pick(*table, keys, keys + buffer.tile_start(buffer.tiles - 1));
    } else {
      selector.select_middles(keys);
    }
  };
  job.threads.for_each("kograd::select::short_rows", job.rows().parts(buffer.width), select_tile);
  return true;
}

template bool try_network_select(const SelectJob<std::int32_t>&);
template bool try_network_select(const SelectJob<std::int64_t>&);

}  // namespace kograd::impl::select::host
