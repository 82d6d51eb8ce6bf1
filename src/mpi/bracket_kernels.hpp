/// \file
/// Kernels that give each probe a bracket, and count its row against that.
#pragma once

#include "mpi/scan.hpp"
#include "select/quantile_shares.hpp"
#include "select/strata.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// Fills in this rank's keys of a sample of each whole row, and zeros for the others'.
template <class Key>
struct DrawSample {
  Scan<Key> scan;
  Window window;
  Strata strata;  ///< Of the whole rows.
  int log2_size;
  Key* sample;

  KOGRAD_FUNCTION void operator()(const std::int64_t place) const {
    const std::int64_t row = place >> log2_size;
    const std::int64_t step = strata.step(place - (row << log2_size));
    Key key = 0;
    if (window.holds(step)) {
      scan.for_each_element(
          {row, 0, 0, {step - window.first, 1, 1}}, [&](const Element<Key>& element) {
            key = scan.reader.is_value(element) ? element.key : missing_key<Key>();
          });
    }
    sample[place] = key;
  }
};

template <class Key>
KOGRAD_FUNCTION Probe<Key> probe_in(const Key low, const Key high) {
  return {0, 0, low, max(low, high), max(low, high), Upper::absent, Cover::none, false};
}

template <class Key>
struct AimBySample {
  Probe<Key>* probes;
  KeyCodec<Key> codec;
  std::int64_t rows;
  std::int64_t probe_count;
  const Key* edges;             ///< The low edge of each probe, then the high edge of each.
  Pair<std::uint32_t> is_open;  ///< A bit for each target whose bracket leaves the sample.

  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    const std::int64_t target = probe / rows;
    const auto edge = [&](const std::uint32_t open, const std::int64_t place, const Key end) {
      return (open >> target & 1) != 0 ? end : clamp(edges[place], codec.least, codec.greatest);
    };
    probes[probe] = probe_in(edge(is_open.lower, probe, codec.least),
                             edge(is_open.upper, probe_count + probe, codec.greatest));
  }
};

/// Without a sample the bracket is from the least value to the greatest. A row has two words: how
/// far these lie from the opposite ends of the keys.
template <class Key, class Atomics>
struct FindEnds {
  Scan<Key> scan;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.probe >= scan.lanes.rows) {  // Another target, or no row.
      return;
    }
    const KeyCodec<Key>& codec = scan.reader.codec;
    Pair<Key> ends{codec.greatest, codec.least};
    scan.for_each_element(lane, [&](const Element<Key>& element) {
      if (scan.reader.is_value(element)) {
        ends = {min(ends.lower, element.key), max(ends.upper, element.key)};
      }
    });
    message.raise<Atomics>(lane, 2 * lane.row, distance(ends.lower, codec.greatest));
    message.raise<Atomics>(lane, 2 * lane.row + 1, distance(codec.least, ends.upper));
  }
};

template <class Key>
struct AimByEnds {
  Probe<Key>* probes;
  KeyCodec<Key> codec;
  std::int64_t rows;
  int targets;
  const Word* ends;

  KOGRAD_FUNCTION void operator()(const std::int64_t row) const {
    const Probe<Key> probe =
        probe_in(step_up(codec.greatest, static_cast<Unsigned<Key>>(0 - ends[2 * row])),
                 step_up(codec.least, static_cast<Unsigned<Key>>(ends[2 * row + 1])));
    for (int target = 0; target < targets; ++target) {
      probes[target * rows + row] = probe;
    }
  }
};

/// How many values of a lane lie under each edge of its bracket.
struct LaneTally {
  int below_low = 0;
  int up_to_low = 0;
  int up_to_high = 0;
  int values = 0;
};

/// Counts the bins of the bracket, and lists the keys inside it.
template <class Key, class Atomics>
struct CountBracket {
  Scan<Key> scan;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.row >= scan.lanes.rows) {
      return;
    }
    const Key low = scan.probes[lane.probe].low;
    const Key high = scan.probes[lane.probe].high;
    List<Key> list = scan.lists.empty(item);
    LaneTally tally;
    scan.for_each_element(lane, [&](const Element<Key>& element) {
      const bool is_value = scan.reader.is_value(element);
      const Key key = element.key;
      count_if(is_value, tally.values);
      count_if(is_value && key < low, tally.below_low);
      if (distance(low, key) <= distance(low, high) && is_value) {
        ++tally.up_to_high;
        if (key == low) {
          ++tally.up_to_low;
        } else if (key != high) {
          list.append(key);
        }
      }
    });
    tally.up_to_low += tally.below_low;
    tally.up_to_high += tally.below_low;
    report(item, lane, tally, list.size);
  }

  KOGRAD_FUNCTION void report(const std::int64_t item, const Lane& lane, const LaneTally& tally,
                              const int inside) const {
    scan.lists.sizes[item] = inside;
    Word words[bracket_bins] = {};
    scan.packing.add(words, below_bracket, tally.below_low);
    scan.packing.add(words, on_low_edge, tally.up_to_low - tally.below_low);
    scan.packing.add(words, in_bracket, inside);
    scan.packing.add(words, on_high_edge, tally.up_to_high - tally.up_to_low - inside);
    scan.packing.add(words, above_bracket, tally.values - tally.up_to_high);
    const int size = scan.packing.words(bracket_bins);
    for (int i = 0; i < size; ++i) {
      message.add<Atomics>(lane, lane.probe * size + i, words[i]);
    }
  }
};

template <class Key>
struct EnterBracket {
  Probe<Key>* probes;
  KeyCodec<Key> codec;
  RankRule rule;
  Divisor rows;
  std::int64_t whole_length;
  Packing packing;
  const Word* counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    probes[probe].enter(codec, rule, static_cast<int>(rows.quotient(probe)), whole_length, packing,
                        counts + probe * packing.words(bracket_bins));
  }
};

}  // namespace kograd::impl::distributed
