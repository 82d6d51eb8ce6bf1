/// \file
/// Kernels that find the key of each probe bit by bit, from one count for each bit.
///
/// The bits are those of the key's distance from the least key of its type.
#pragma once

#include "mpi/scan.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// An array of counts, each an unsigned integer of `size` bytes. Their values are less than 2^31.
struct Counts {
  void* data;
  int size;

  /// In a message, the rest of the last word is 0.
  std::int64_t words(const std::int64_t count) const { return ceil_div(count * size, 8); }

  KOGRAD_FUNCTION std::int64_t get(const std::int64_t place) const {
    return load_word<std::int32_t>(data, place, size) & ((std::int64_t{1} << 8 * size) - 1);
  }

  KOGRAD_FUNCTION void set(const std::int64_t place, const std::int64_t count) const {
    store_word(data, place, size, static_cast<std::int32_t>(count));
  }

  template <class Atomics>
  KOGRAD_FUNCTION void add(const std::int64_t place, const int count) const {
    if (count != 0) {
      Word word = 0;
      Counts{&word, size}.set(place & (8 / size - 1), count);
      Atomics::add(static_cast<Word*>(data) + place * size / 8, word);
    }
  }
};

/// What is known of the probes, in arrays that a host takes a vector at a time.
template <class Key>
struct Bisection {
  Key* lows;           ///< The least key with the whole bytes that were found.
  std::uint8_t* bits;  ///< Those found of the next byte.
  Counts ranks;
  Counts below;  ///< The values under the keys that remain possible.
  Counts up_to;  ///< Those, and the values that have such a key.
};

/// The place in a key of the bit that is tried.
struct TriedBit {
  int shift;          ///< Of its byte.
  std::uint8_t mask;  ///< In that byte.
};

template <class Key, class Atomics>
struct CountValues {
  Scan<Key> scan;
  Counts counts;  ///< One for each row.

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.probe >= scan.lanes.rows) {  // Another target, or no row.
      return;
    }
    int values = 0;
    scan.for_each_element(lane, [&](const Element<Key>& element) {
      count_if(scan.reader.is_value(element), values);
    });
    counts.add<Atomics>(lane.row, values);
  }
};

template <class Key>
struct StartBisection {
  Probe<Key>* probes;
  Bisection<Key> bisection;
  Key least;
  RankRule rule;
  Divisor rows;
  std::int64_t whole_length;
  Counts values;

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    const auto target = static_cast<int>(rows.quotient(number));
    Probe<Key> probe{};
    probe.start(rule, target, values.get(number - target * rows.value()), whole_length);
    probes[number] = probe;
    bisection.lows[number] = least;
    bisection.bits[number] = 0;
    bisection.ranks.set(number, probe.rank);
    bisection.below.set(number, 0);
    bisection.up_to.set(number, probe.values);
  }
};

/// Counts the values under the least possible key that has the tried bit.
template <class Key, class Atomics>
struct CountBelowBit {
  Scan<Key> scan;
  Bisection<Key> bisection;
  TriedBit bit;
  Counts counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.row >= scan.lanes.rows) {
      return;
    }
    const Key least = scan.reader.codec.least;
    const Unsigned<Key> pivot = distance(least, bisection.lows[lane.probe]) |
                                static_cast<Unsigned<Key>>(bisection.bits[lane.probe] | bit.mask)
                                    << bit.shift;
    int below = 0;
    scan.for_each_element(lane, [&](const Element<Key>& element) {
      count_if(scan.reader.is_value(element) && distance(least, element.key) < pivot, below);
    });
    counts.add<Atomics>(lane.probe, below);
  }
};

template <class Count>
struct TakeBit {
  std::uint8_t* bits;
  const Count* ranks;
  Count* below;
  Count* up_to;
  const Count* counts;
  std::uint8_t mask;

  template <class Key>
  TakeBit(const Bisection<Key>& bisection, const Counts& counted, const TriedBit bit)
      : bits(bisection.bits),
        ranks(static_cast<const Count*>(bisection.ranks.data)),
        below(static_cast<Count*>(bisection.below.data)),
        up_to(static_cast<Count*>(bisection.up_to.data)),
        counts(static_cast<const Count*>(counted.data)),
        mask(bit.mask) {}

  /// Has no branch, so that a host's compiler vectorises it.
  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    const Count count = counts[probe];
    const auto is_set = static_cast<Count>(count <= ranks[probe] ? -1 : 0);
    below[probe] = static_cast<Count>((count & is_set) | (below[probe] & ~is_set));
    up_to[probe] = static_cast<Count>((count & ~is_set) | (up_to[probe] & is_set));
    bits[probe] = static_cast<std::uint8_t>(bits[probe] | (mask & is_set));
  }
};

template <class Key>
struct TakeByte {
  Bisection<Key> bisection;
  int shift;

  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    Key& low = bisection.lows[probe];
    low = step_up(low, static_cast<Unsigned<Key>>(bisection.bits[probe]) << shift);
    bisection.bits[probe] = 0;
  }
};

/// Leaves each probe as the rounds of digits would.
template <class Key>
struct EndBisection {
  Probe<Key>* probes;
  Bisection<Key> bisection;
  Key greatest;

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    Probe<Key>& probe = probes[number];
    if (probe.is_undefined) {
      return;
    }
    probe.low = probe.high = probe.reach = bisection.lows[number];
    if (probe.upper == Upper::within && probe.rank + 1 == bisection.up_to.get(number)) {
      probe.upper = Upper::beyond;
      probe.reach = greatest;
    }
    probe.rank -= bisection.below.get(number);
  }
};

}  // namespace kograd::impl::distributed
