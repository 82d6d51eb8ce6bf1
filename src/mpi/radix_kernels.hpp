/// \file
/// The kernels of radix select. They narrow the range of each search to one key, and then find the
/// next greater key.
#pragma once

#include "mpi/row_batch.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// Builds the histogram of the next digit, and keeps in the work item's list only the keys that
/// still matter. So a work item reads x only until those fit its list.
template <class Key, class Atomics>
struct CountDigits {
  RowBatch<Key> batch;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.row >= batch.work_map.rows) {
      return;
    }
    const Search<Key> search = batch.searches[work.search];
    if (search.is_done() ||
        (search.coverage != ListCoverage::none && batch.lists.sizes[item] == 0)) {
      return;
    }
    const int shift = search.digit_shift();
    const int size = batch.packing.words(digit_bins);
    Word words[digit_bins] = {};
    List<Key> kept = batch.lists.empty(item);
    batch.for_each_candidate(item, work, search.coverage, [&](const Key key) {
      const Unsigned<Key> above_low = distance(search.low, key);
      if (above_low <= distance(search.low, search.upper_limit)) {
        kept.append(key);
        if (above_low <= distance(search.low, search.high)) {
          batch.packing.add(words, static_cast<int>(above_low >> shift), 1);
        }
      }
    });
    batch.lists.sizes[item] = kept.size;
    for (int i = 0; i < size; ++i) {
      message.add<Atomics>(work, work.search * size + i, words[i]);
    }
  }
};

template <class Key>
struct Narrow {
  Search<Key>* searches;
  Packing packing;
  const Word* counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    if (!searches[search].is_done()) {
      searches[search].narrow(packing, counts + search * packing.words(digit_bins));
    }
  }
};

/// Finds the least key above the range of a search. The word that is sent is its distance below
/// `upper_limit`. No list holds the ends of the bracket, but an end can only be that key if it is
/// `upper_limit`.
template <class Key, class Atomics>
struct FindSuccessor {
  RowBatch<Key> batch;
  Message message;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.row >= batch.work_map.rows || batch.searches[work.search].upper != UpperRank::beyond) {
      return;
    }
    const Search<Key> search = batch.searches[work.search];
    Key least = search.upper_limit;
    batch.for_each_candidate(item, work, search.coverage, [&](const Key key) {
      least = key > search.high ? min(least, key) : least;
    });
    message.maximize<Atomics>(work, work.search, distance(least, search.upper_limit));
  }
};

template <class Key>
struct TakeSuccessor {
  Search<Key>* searches;
  const Word* distances;

  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    Key& upper_limit = searches[search].upper_limit;
    upper_limit = step_up(upper_limit, static_cast<Unsigned<Key>>(0 - distances[search]));
  }
};

}  // namespace kograd::impl::mpi
