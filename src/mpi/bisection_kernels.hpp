/// \file
/// The kernels of bisection. They find the key of each search bit by bit, from one count for each
/// bit.
///
/// The bits are those of the key's distance from the least key of its type.
#pragma once

#include "mpi/row_batch.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// An array of counts, each an unsigned integer of `size` bytes. Their values are less than 2^31.
struct Counts {
  void* data;
  int size;

  /// The words that `count` counts take in a message. The rest of the last word is 0.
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

/// The state of all searches, as a structure of arrays, so that a CPU can process it with SIMD.
template <class Key>
struct Bisection {
  Key* lows;           ///< The least key that has the whole bytes found so far.
  std::uint8_t* bits;  ///< The bits found so far in the next byte.
  Counts ranks;
  Counts below;  ///< The number of values below the keys that are still possible.
  Counts up_to;  ///< The same, plus the values that have such a key.
};

/// The place in a key of the bit that is tried.
struct TriedBit {
  int shift;          ///< The shift of its byte.
  std::uint8_t mask;  ///< The bit within that byte.
};

template <class Key, class Atomics>
struct CountValues {
  RowBatch<Key> batch;
  Counts counts;  ///< One for each row.

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.search >= batch.work_map.rows) {  // Only the first query counts.
      return;
    }
    int values = 0;
    batch.for_each_element(work, [&](const Element<Key>& element) {
      count_if(batch.reader.is_value(element), values);
    });
    counts.add<Atomics>(work.row, values);
  }
};

template <class Key>
struct StartBisection {
  Search<Key>* searches;
  Bisection<Key> bisection;
  Key least;
  RankRule rule;
  Divisor rows;
  std::int64_t whole_length;
  Counts values;

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    const auto query = static_cast<int>(rows.quotient(number));
    Search<Key> search{};
    search.start(rule, query, values.get(number - query * rows.value()), whole_length);
    searches[number] = search;
    bisection.lows[number] = least;
    bisection.bits[number] = 0;
    bisection.ranks.set(number, search.rank);
    bisection.below.set(number, 0);
    bisection.up_to.set(number, search.values);
  }
};

/// Counts the values below the least possible key that has the tried bit set.
template <class Key, class Atomics>
struct CountBelowBit {
  RowBatch<Key> batch;
  Bisection<Key> bisection;
  TriedBit bit;
  Counts counts;

  KOGRAD_FUNCTION void operator()(const std::int64_t item) const {
    const WorkItem work = batch.work_map(item);
    if (work.row >= batch.work_map.rows) {
      return;
    }
    const Key least = batch.reader.codec.least;
    const Unsigned<Key> pivot = distance(least, bisection.lows[work.search]) |
                                static_cast<Unsigned<Key>>(bisection.bits[work.search] | bit.mask)
                                    << bit.shift;
    int below = 0;
    batch.for_each_element(work, [&](const Element<Key>& element) {
      count_if(batch.reader.is_value(element) && distance(least, element.key) < pivot, below);
    });
    counts.add<Atomics>(work.search, below);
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
  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    const Count count = counts[search];
    const auto is_set = static_cast<Count>(count <= ranks[search] ? -1 : 0);
    below[search] = static_cast<Count>((count & is_set) | (below[search] & ~is_set));
    up_to[search] = static_cast<Count>((count & ~is_set) | (up_to[search] & is_set));
    bits[search] = static_cast<std::uint8_t>(bits[search] | (mask & is_set));
  }
};

template <class Key>
struct TakeByte {
  Bisection<Key> bisection;
  int shift;

  KOGRAD_FUNCTION void operator()(const std::int64_t search) const {
    Key& low = bisection.lows[search];
    low = step_up(low, static_cast<Unsigned<Key>>(bisection.bits[search]) << shift);
    bisection.bits[search] = 0;
  }
};

/// Leaves each search in the state that the radix passes would leave it in.
template <class Key>
struct EndBisection {
  Search<Key>* searches;
  Bisection<Key> bisection;
  Key greatest;

  KOGRAD_FUNCTION void operator()(const std::int64_t number) const {
    Search<Key>& search = searches[number];
    if (search.is_undefined) {
      return;
    }
    search.low = search.high = search.upper_limit = bisection.lows[number];
    if (search.upper == UpperRank::within && search.rank + 1 == bisection.up_to.get(number)) {
      search.upper = UpperRank::beyond;
      search.upper_limit = greatest;
    }
    search.rank -= bisection.below.get(number);
  }
};

}  // namespace kograd::impl::mpi
