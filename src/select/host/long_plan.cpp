#include "select/host/long_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kograd::impl::cpu {
namespace {

/// `bracket_ranks` counts in floats.
constexpr std::int64_t max_sample_size = 1 << 24;

/// A sample of n^(2/3) balances its own cache misses against the work on the survivors, which
/// grows with the summed widths of the brackets. That of a median counts as 1.
double balanced_sample_size(const SelectProblem& problem) {
  double widths = 0;
  for (int target = 0; target < problem.rule.targets; ++target) {
    const double fraction = problem.rule.fraction(target, problem.row_length());
    widths += 2 * std::sqrt(fraction * max(1 - fraction, 0.0));
  }
  const double work = max(widths, 0.25) * static_cast<double>(problem.row_length());
  return std::ceil(std::cbrt(work * work) / 2);
}

/// The survivors that a bracket very rarely exceeds.
std::int64_t room_for(const float fraction, const std::int64_t sample, const std::int64_t length,
                      const Tuning& tuning) {
  const Pair<int> ranks = bracket_ranks(fraction, static_cast<int>(sample),
                                        static_cast<float>(tuning.bracket_deviations));
  // The bracket spans so many sampled keys, each standing for a random number of survivors.
  const auto span =
      static_cast<double>(min<std::int64_t>(ranks.upper, sample) - max(ranks.lower, -1) + 2);
  const double share = min((span + 5 * std::sqrt(span)) / static_cast<double>(sample), 1.0);
  return std::llround(share * static_cast<double>(length) * tuning.survivor_room);
}

}  // namespace

template <class Key>
LongPlan<Key>::LongPlan(const Selection<Key>& selection, const Grid& grid) {
  const std::int64_t rows = selection.problem.row_count();
  const int targets = selection.problem.rule.targets;
  const int workers = selection.threads.size();
  const bool tiles = grid.rows_share_lines(selection.result.codec.size);
  const std::int64_t wanted_width =
      min(max_width<Key>, grid.neighbours(selection.result.codec.size));
  // Turns are as few as the workspace allows, and of about equal size.
  for (int turns = ceil_div(targets, tiles ? max_group_size : max_turn_size);; turns *= 2) {
    turn_size = ceil_div(targets, turns);
    cut_segments(selection);
    filters_twice = workers >= 2 * rows * turn_size &&
                    selection.steps().count >= selection.tuning.second_filter_length;
    // A tile that the workspace narrows would read x in scraps, and several times.
    const bool fits_tile = wanted_width > 1 &&
                           size_rooms(selection, selection.workspace_limit() / wanted_width) &&
                           sample_size <= selection.steps().count / least_steps_per_sample;
    if (fits_tile || size_rooms(selection, selection.workspace_limit()) || turn_size == 1) {
      break;
    }
  }
  const std::int64_t affordable = max<std::int64_t>(selection.workspace_limit() / slot_bytes, 1);
  width = min(wanted_width, affordable);
  // Where the workspace holds too few tiles for the threads, and a row has too few segments for
  // them, a narrower tile for each is better than most of them waiting.
  if (affordable >= workers && affordable < workers * width && segments < workers) {
    width = affordable / workers;
  }
  shares_rows =
      affordable < workers * width || !selection.threads.is_filled_by(ceil_div(rows, width));
  slots = shares_rows ? min(rows, affordable / width * width) : workers * width;
}

template <class Key>
void LongPlan<Key>::cut_segments(const Selection<Key>& selection) {
  const Range steps = selection.steps();
  const std::int64_t wanted = selection.result.wants_positions()
                                  ? max_segments
                                  : min(8 * selection.threads.size() - 7, max_segments);
  segment_length =
      max(selection.tuning.segment_length * turn_size, round_up(steps.parts(wanted), filter_steps));
  segments = steps.parts(segment_length);
}

template <class Key>
std::int64_t LongPlan<Key>::fullest_turn(const int targets) const {
  std::int64_t fullest = 0;
  for_each_part({0, targets}, turn_size, [&](const Range turn) {
    fullest =
        max(fullest, std::accumulate(rooms + turn.first, rooms + turn.end(), std::int64_t{0}));
  });
  return fullest;
}

template <class Key>
bool LongPlan<Key>::size_rooms(const Selection<Key>& selection, const std::int64_t limit) {
  const RankRule& rule = selection.problem.rule;
  const std::int64_t length = selection.problem.row_length();
  // What is left for survivors: each takes a key, a source, and a share of the second room.
  lay_out(selection, 0);
  const double survivor_bytes =
      sizeof(Key) * (1 + (filters_twice ? 1.0 / second_room_divisor : 0)) +
      (selection.result.wants_positions() ? 1 : 0);
  const std::int64_t left = limit - slot_bytes - 3 * cache_line_bytes;
  const auto most =
      max<std::int64_t>(static_cast<std::int64_t>(static_cast<double>(left) / survivor_bytes), 1);

  const auto size_for = [&](const double sample) {
    sample_size =
        std::min({static_cast<std::int64_t>(min(sample, 1e18)), length, most, max_sample_size});
    for (int i = 0; i < rule.targets; ++i) {
      rooms[i] = room_for(rule.fraction(selection.ascending[i], length), sample_size, length,
                          selection.tuning);
    }
    return static_cast<double>(fullest_turn(rule.targets)) / static_cast<double>(most);
  };
  // Where the limit cuts the room, a larger sample makes up for it.
  double excess = size_for(balanced_sample_size(selection.problem));
  if (excess > 1) {
    excess = size_for(static_cast<double>(sample_size) * excess * excess + 1);
  }
  for (int i = 0; i < rule.targets && excess > 1; ++i) {
    rooms[i] = static_cast<std::int64_t>(static_cast<double>(rooms[i]) / excess);
  }
  lay_out(selection, max(fullest_turn(rule.targets), sample_size));
  // The room has a margin of which a little may go.
  return excess <= 1.02;
}

template <class Key>
void LongPlan<Key>::lay_out(const Selection<Key>& selection, const std::int64_t capacity) {
  const std::int64_t padding = turn_size * max_lanes<Key>;
  WorkspaceLayout layout;
  brackets = layout.add<Pair<Key>>(selection.problem.rule.targets);
  sieves = layout.add<Sieve<Key>>(2 * turn_size);
  tallies = layout.add<Tally>(turn_size * segments * (filters_twice ? 2 : 1));
  keys = layout.add<Key>(capacity + padding);
  sources = layout.add<std::uint8_t>(selection.result.wants_positions() ? capacity + padding : 0);
  second_keys = layout.add<Key>(filters_twice ? capacity / second_room_divisor + padding : 0);
  slot_bytes = static_cast<std::int64_t>(layout.bytes());
}

template struct LongPlan<std::int32_t>;
template struct LongPlan<std::int64_t>;

}  // namespace kograd::impl::cpu
