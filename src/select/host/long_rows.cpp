/// \file
/// Long rows: a sample brackets the rank, one pass counts the keys outside the bracket and keeps
/// the *survivors* strictly inside, and a search among those finishes.
#include "core/workspace_layout.hpp"
#include "select/host/regimes.hpp"
#include "select/host/row_scanner.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <new>

namespace kograd::impl::cpu {
namespace {

template <class Key>
constexpr std::int64_t max_width = long_tile_bytes / sizeof(Key);

template <class Key>
struct RowState {
  Pair<Key> bracket{};
  std::atomic<std::int64_t> survivors{0};  ///< Goes on counting when they no longer fit.
  bool is_done = false;
};

/// The sizes of a call. A row in progress occupies a *slot* of the workspace.
template <class Key>
struct Plan {
  std::int64_t sample_size;
  std::int64_t capacity;  ///< Of a slot, for the sample and then for the survivors.
  std::int64_t segment_length;
  std::int64_t segments;
  std::int64_t width;  ///< Rows that are read together.
  std::int64_t slots;
  bool shares_rows;  ///< Whether the threads work on the same rows, or each on its own.

  Placed<RowState<Key>> state;
  Placed<Tally> tallies;  ///< One for each segment.
  Placed<Key> keys;
  Placed<std::uint8_t> sources;  ///< The segment of each survivor, if positions are wanted.
  std::int64_t slot_bytes;

  Plan(const Selection<Key>& selection, const Grid& grid) {
    const std::int64_t rows = selection.problem.row_count();
    const int workers = selection.team.size();
    cut_segments(selection);
    size_slot(selection);
    const std::int64_t affordable = max<std::int64_t>(selection.workspace_limit() / slot_bytes, 1);
    const bool tiles = grid.rows_share_lines(selection.result.codec.size);
    width = tiles ? std::min({max_width<Key>, rows, affordable}) : 1;
    shares_rows =
        affordable < workers * width || !selection.team.is_filled_by(ceil_div(rows, width));
    slots = shares_rows ? min(rows, affordable / width * width) : workers * width;
  }

 private:
  void cut_segments(const Selection<Key>& selection) {
    const Range steps = selection.steps();
    const std::int64_t wanted = selection.result.wants_positions()
                                    ? max_segments
                                    : min(8 * selection.team.size() - 7, max_segments);
    segment_length =
        max(selection.tuning.segment_length, round_up(steps.parts(wanted), filter_steps));
    segments = steps.parts(segment_length);
  }

  void size_slot(const Selection<Key>& selection) {
    // A sample of n^(2/3) balances its own cache misses against the work on the survivors.
    const auto length = static_cast<double>(selection.problem.row_length());
    const double sample = std::ceil(std::cbrt(length * length) / 2);
    // The bracket spans so many sampled keys, each standing for a random number of survivors.
    const double span = selection.tuning.bracket_deviations * std::sqrt(sample) + 3;
    const double room = (span + 5 * std::sqrt(span)) * length / sample;
    const bool has_sources = selection.result.wants_positions();
    const std::int64_t most =
        selection.workspace_limit() * 49 / 50 / (sizeof(Key) + (has_sources ? 1 : 0));
    capacity = clamp<std::int64_t>(std::llround(min(room, length) * selection.tuning.survivor_room),
                                   1, max<std::int64_t>(most, 1));
    // Where the limit cuts the room, a larger sample makes up for it.
    const double cut = max(room / static_cast<double>(max<std::int64_t>(most, 1)), 1.0);
    sample_size =
        std::llround(std::min({sample * cut * cut, length, static_cast<double>(capacity)}));

    WorkspaceLayout layout;
    state = layout.add<RowState<Key>>(1);
    tallies = layout.add<Tally>(segments);
    keys = layout.add<Key>(capacity + max_lanes<Key>);
    sources = layout.add<std::uint8_t>(has_sources ? capacity : 0);
    slot_bytes = static_cast<std::int64_t>(layout.bytes());
  }
};

/// A step in stratum `number` of `strata`, at a hashed place: even steps would alias periodic data.
std::int64_t sampled_step(const std::int64_t number, const double stratum,
                          const std::int64_t length) {
  std::uint64_t hash = static_cast<std::uint64_t>(number + 1) * 0x9e3779b97f4a7c15U;
  hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
  const double place = static_cast<double>(number) + static_cast<int>(hash >> 40) * 0x1p-24;
  return min(static_cast<std::int64_t>(place * stratum), length - 1);
}

/// Rows that go through the steps together, each in a slot.
template <class Key>
class Batch {
 public:
  Batch(const Selection<Key>& selection, const TileMover<Key>& reader, const Plan<Key>& plan,
        const Team& team, const Range rows, std::byte* slots)
      : selection_(selection),
        reader_(reader),
        plan_(plan),
        team_(team),
        rows_(rows),
        slots_(slots) {}

  void run() const {
    const Range sample{0, plan_.sample_size};
    for_each_tile_part("kograd::select::sample", sample, ceil_div(sample.count, team_.size()),
                       [&](const Range rows, const Range part) { draw_sample(rows, part); });
    for_each_row("kograd::select::bracket", [&](const std::int64_t row) { choose_bracket(row); });
    for_each_tile_part("kograd::select::filter", selection_.steps(), plan_.segment_length,
                       [&](const Range rows, const Range steps) { filter(rows, steps); });
    // A row that needs further passes gets the whole team for them, unless all rows may.
    const bool may_scan_alone = team_.is_filled_by(rows_.count);
    for_each_row("kograd::select::finish", [&](const std::int64_t row) {
      state(row).is_done = finish(row, Team(), may_scan_alone);
    });
    for (std::int64_t row = rows_.first; row < rows_.end(); ++row) {
      if (!state(row).is_done) {
        finish(row, team_, true);
      }
    }
  }

 private:
  static constexpr std::int64_t scratch_size = slice_bytes / sizeof(Key);

  std::byte* slot(const std::int64_t row) const {
    return slots_ + (row - rows_.first) * plan_.slot_bytes;
  }
  RowState<Key>& state(const std::int64_t row) const { return *plan_.state.in(slot(row)); }
  Key* keys(const std::int64_t row) const { return plan_.keys.in(slot(row)); }

  template <class Visit>
  void for_each_row(const char* label, const Visit& visit) const {
    team_.for_each(label, rows_.count,
                   [&](const std::int64_t item, int /*worker*/) { visit(rows_.first + item); });
  }

  /// Tiles vary fastest, as neighbouring ones may share pages.
  template <class Visit>
  void for_each_tile_part(const char* label, const Range range, const std::int64_t length,
                          const Visit& visit) const {
    const std::int64_t tiles = rows_.parts(plan_.width);
    team_.for_each(label, tiles * range.parts(length),
                   [&](const std::int64_t item, int /*worker*/) {
                     visit(rows_.part(item % tiles, plan_.width), range.part(item / tiles, length));
                   });
  }

  void draw_sample(const Range rows, const Range part) const {
    constexpr std::int64_t misses_in_flight = 32;
    const KeyCodec<Key> codec = reader_.codec;
    const void* const x = selection_.problem.x;
    const std::int64_t length = selection_.problem.row_length();
    const double stratum = static_cast<double>(length) / static_cast<double>(plan_.sample_size);
    const std::int64_t first_start = reader_.grid.rows(rows.first)[0];
    const std::int64_t last_start = reader_.grid.rows(rows.end() - 1)[0];
    for_each_part(part, misses_in_flight, [&](const Range group) {
      std::int64_t offsets[misses_in_flight];
      for (std::int64_t i = 0; i < group.count; ++i) {
        offsets[i] = reader_.grid.steps(sampled_step(group.first + i, stratum, length))[0];
        prefetch(x, (first_start + offsets[i]) * codec.size);
        prefetch(x, (last_start + offsets[i]) * codec.size);
      }
      for_each_step(reader_.grid.rows, rows, [&](const std::int64_t row, const Offsets<1> start) {
        Key* const sample = keys(row) + group.first;
        for (std::int64_t i = 0; i < group.count; ++i) {
          sample[i] = codec.load(x, start[0] + offsets[i]);
        }
      });
    });
  }

  Selected<Key> search(const std::int64_t row, const std::int64_t count, const std::int64_t values,
                       const Pair<std::int64_t> ranks) const {
    alignas(cache_line_bytes) Key scratch[scratch_size + 2 * max_lanes<Key>];
    return reader_.kernels.select(reader_.codec, {keys(row), count, values, ranks, scratch,
                                                  scratch_size, selection_.tuning.barren_rounds});
  }

  void choose_bracket(const std::int64_t row) const {
    const KeyCodec<Key>& codec = reader_.codec;
    const std::int64_t values =
        reader_.kernels.count_up_to(keys(row), plan_.sample_size, codec.greatest);
    const Pair<std::int64_t> ranks = selection_.problem.rule.ranks(0, values);
    const std::int64_t reach =
        std::llround(selection_.tuning.bracket_deviations * std::sqrt(values) / 2);
    const auto key_at = [&](const std::int64_t rank, const Key otherwise) {
      return rank < 0 || rank >= values
                 ? otherwise
                 : search(row, plan_.sample_size, values, {rank, rank}).keys.lower;
    };
    new (&state(row)) RowState<Key>{
        {key_at(ranks.lower - reach, codec.least), key_at(ranks.upper + reach, codec.greatest)}};
  }

  /// Survivors wait on the stack, so that threads seldom meet at a row's counter.
  void filter(const Range rows, const Range steps) const {
    constexpr std::int64_t pitch = pitch_for<Key>(filter_steps + 1);
    constexpr std::int64_t flush_size = filter_steps / 2;
    alignas(cache_line_bytes) Key tile[max_width<Key> * pitch];
    Key waiting[max_width<Key>][flush_size + pitch];
    std::int64_t counts[max_width<Key>] = {};
    Tally tallies[max_width<Key>];
    Pair<Key> brackets[max_width<Key>];
    for (std::int64_t i = 0; i < rows.count; ++i) {
      brackets[i] = state(rows.first + i).bracket;
    }
    const std::int64_t segment = steps.first / plan_.segment_length;
    for_each_part(steps, filter_steps, [&](const Range part) {
      reader_.load(selection_.problem.x, {rows, part}, false, tile, pitch);
      for (std::int64_t i = 0; i < rows.count; ++i) {
        counts[i] += reader_.kernels.filter(reader_.codec, tile + i * pitch, part.count,
                                            brackets[i], tallies[i], waiting[i] + counts[i]);
        if (counts[i] >= flush_size || part.end() == steps.end()) {
          keep(rows.first + i, segment, waiting[i], counts[i]);
          counts[i] = 0;
        }
      }
    });
    for (std::int64_t i = 0; i < rows.count; ++i) {
      plan_.tallies.in(slot(rows.first + i))[segment] = tallies[i];
    }
  }

  void keep(const std::int64_t row, const std::int64_t segment, const Key* survivors,
            const std::int64_t count) const {
    const std::int64_t first = state(row).survivors.fetch_add(count, std::memory_order_relaxed);
    if (first + count <= plan_.capacity) {
      std::copy_n(survivors, count, keys(row) + first);
      if (selection_.result.wants_positions()) {
        std::fill_n(plan_.sources.in(slot(row)) + first, count, static_cast<std::uint8_t>(segment));
      }
    }
  }

  /// \pre The ranks lie in the bracket, and the survivors were all kept.
  Selected<Key> select_in_bracket(const std::int64_t row, const Tally& total,
                                  const Pair<std::int64_t> ranks) const {
    const Pair<Key> bracket = state(row).bracket;
    const std::int64_t survivors = state(row).survivors;
    const Pair<std::int64_t> among{ranks.lower - total.up_to_low, ranks.upper - total.up_to_low};
    Selected<Key> selected{};
    if (survivors > 0 && among.upper >= 0 && among.lower < survivors) {
      selected = search(row, survivors, survivors,
                        {max<std::int64_t>(among.lower, 0), min(among.upper, survivors - 1)});
      selected.below += total.up_to_low;
    }
    if (among.lower < 0) {
      selected.keys.lower = bracket.lower;
      selected.below = total.below_low;
    } else if (among.lower >= survivors) {
      selected.keys.lower = bracket.upper;
      selected.below = total.below_high;
    }
    if (among.upper < 0 || among.upper >= survivors) {
      selected.keys.upper = among.upper < 0 ? bracket.lower : bracket.upper;
    }
    return selected;
  }

  /// From what the filter noted. \pre `key` is that of NaN, or lies in the bracket.
  void recall_ties(const std::int64_t row, const Key key, SegmentTies& ties) const {
    const Pair<Key> bracket = state(row).bracket;
    for (std::int64_t segment = 0; segment < plan_.segments; ++segment) {
      const Tally& tally = plan_.tallies.in(slot(row))[segment];
      if (key == bracket.lower) {
        ties[segment] = tally.up_to_low - tally.below_low;
      } else if (key <= bracket.upper) {
        ties[segment] = key == bracket.upper ? tally.up_to_high - tally.below_high : 0;
      } else {
        ties[segment] = selection_.steps().part(segment, plan_.segment_length).count - tally.values;
      }
    }
    const std::int64_t survivors =
        bracket.lower < key && key < bracket.upper ? state(row).survivors.load() : 0;
    for (std::int64_t i = 0; i < survivors; ++i) {
      std::int64_t skip = 0;
      i += reader_.kernels.find_tie(keys(row) + i, survivors - i, key, skip);
      if (i < survivors) {
        ++ties[plan_.sources.in(slot(row))[i]];
      }
    }
  }

  /// Writes the row's results; or, if that takes more passes and not `may_scan`, returns false.
  bool finish(const std::int64_t row, const Team& team, const bool may_scan) const {
    const SelectProblem& problem = selection_.problem;
    const ResultWriter<Key>& result = selection_.result;
    Tally total;
    for (std::int64_t segment = 0; segment < plan_.segments; ++segment) {
      total += plan_.tallies.in(slot(row))[segment];
    }
    const bool is_undefined = problem.rule.is_undefined(total.values, problem.row_length());
    const Pair<std::int64_t> ranks =
        is_undefined ? Pair<std::int64_t>{0, 0} : problem.rule.ranks(0, total.values);
    const bool falls_back =
        !is_undefined && (ranks.lower < total.below_low || ranks.upper >= total.up_to_high ||
                          state(row).survivors > plan_.capacity);
    if (!may_scan && (falls_back || (result.wants_positions() && !is_in_position_order(problem)))) {
      return false;
    }
    const RowScanner<Key> scanner(selection_, reader_, team, row, plan_.segment_length);
    Selected<Key> selected{{missing_key<Key>(), missing_key<Key>()}, 0};
    if (!is_undefined) {
      selected = falls_back ? scanner.select(ranks) : select_in_bracket(row, total, ranks);
    }
    const RowOffsets offsets = problem.rows(row);
    result.write_value(offsets, selected.keys);
    if (!result.wants_positions()) {
      return true;
    }
    const auto find = [&](const Key key, const std::int64_t skip) {
      SegmentTies ties;
      if (falls_back) {
        scanner.count_ties(key, ties);
      } else {
        recall_ties(row, key, ties);
      }
      return scanner.find_tie(key, skip, ties);
    };
    const Pair<std::int64_t> skips = tie_numbers(selected, ranks);
    const std::int64_t lower =
        is_undefined && problem.rule.skip_nan ? -1 : find(selected.keys.lower, skips.lower);
    result.write_positions(
        offsets,
        {lower, ranks.upper == ranks.lower ? lower : find(selected.keys.upper, skips.upper)});
    return true;
  }

  const Selection<Key>& selection_;
  const TileMover<Key>& reader_;
  const Plan<Key>& plan_;
  Team team_;
  Range rows_;
  std::byte* slots_;
};

}  // namespace

template <class Key>
void select_long_rows(const Selection<Key>& selection) {
  static_assert(max_segments <= 256, "the source of a survivor is one byte");
  const TileMover<Key> reader = selection.reader(selection.problem.by_address);
  const Plan<Key> plan(selection, reader.grid);
  std::byte* const slots = selection.host.workspace(plan.slots * plan.slot_bytes);
  if (plan.shares_rows) {
    for_each_part(selection.rows(), plan.slots, [&](const Range rows) {
      Batch<Key>(selection, reader, plan, selection.team, rows, slots).run();
    });
    return;
  }
  const auto select_tile = [&](const std::int64_t number, const int worker) {
    Batch<Key>(selection, reader, plan, Team(), selection.rows().part(number, plan.width),
               slots + worker * plan.width * plan.slot_bytes)
        .run();
  };
  selection.team.for_each("kograd::select::long_rows", selection.rows().parts(plan.width),
                          select_tile);
}

template void select_long_rows(const Selection<std::int32_t>&);
template void select_long_rows(const Selection<std::int64_t>&);

}  // namespace kograd::impl::cpu
