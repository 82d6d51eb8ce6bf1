/// \file
/// Kernels that narrow the range of each probe to one key, and find the key that follows it.
#pragma once

#include "mpi/scan.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// Counts the digits of the range, and leaves in the list only the keys that still matter. So a
/// lane reads x only until those fit its list.
template <class Key, class Atomics>
struct CountDigits {
  Scan<Key> scan;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.row >= scan.lanes.rows) {
      return;
    }
    const Probe<Key> probe = scan.probes[lane.probe];
    if (probe.is_settled() || (probe.cover != Cover::none && scan.lists.sizes[item] == 0)) {
      return;
    }
    const int shift = probe.digit_shift();
    const int size = scan.packing.words(digit_bins);
    Word words[digit_bins] = {};
    List<Key> kept = scan.lists.empty(item);
    scan.for_each_candidate(item, lane, probe.cover, [&](const Key key) {
      const Unsigned<Key> above_low = distance(probe.low, key);
      if (above_low <= distance(probe.low, probe.reach)) {
        kept.append(key);
        if (above_low <= distance(probe.low, probe.high)) {
          scan.packing.add(words, static_cast<int>(above_low >> shift), 1);
        }
      }
    });
    scan.lists.sizes[item] = kept.size;
    for (int i = 0; i < size; ++i) {
      message.add<Atomics>(lane, lane.probe * size + i, words[i]);
    }
  }
};

template <class Key>
struct Narrow {
  Probe<Key>* probes;
  Packing packing;
  const Word* counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    if (!probes[probe].is_settled()) {
      probes[probe].narrow(packing, counts + probe * packing.words(digit_bins));
    }
  }
};

/// A probe's word is how far below `reach` the least key above its range lies. An edge of the
/// bracket, which no list holds, can be that key only by being `reach`.
template <class Key, class Atomics>
struct FindSuccessor {
  Scan<Key> scan;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const Lane lane = scan.lanes(item);
    if (lane.row >= scan.lanes.rows || scan.probes[lane.probe].upper != Upper::beyond) {
      return;
    }
    const Probe<Key> probe = scan.probes[lane.probe];
    Key least = probe.reach;
    scan.for_each_candidate(item, lane, probe.cover, [&](const Key key) {
      least = key > probe.high ? min(least, key) : least;
    });
    message.raise<Atomics>(lane, lane.probe, distance(least, probe.reach));
  }
};

template <class Key>
struct TakeSuccessor {
  Probe<Key>* probes;
  const Word* distances;

  KOGRAD_FUNCTION void operator()(const std::int64_t probe) const {
    Key& reach = probes[probe].reach;
    reach = step_up(reach, static_cast<Unsigned<Key>>(0 - distances[probe]));
  }
};

}  // namespace kograd::impl::distributed
