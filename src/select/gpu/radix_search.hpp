/// \file
/// The state of one radix select, and how a pass over the keys advances it.
///
/// A search keeps a range of keys that holds the wanted rank. It starts from a first histogram, or
/// from the counts against a bracket. Each further pass fills a histogram of the range and keeps
/// one bin, or, once few keys are left, collects those. The bins divide the current range, and not
/// fixed digits. Keys of b bits thus need at most b / log2(bins) histograms and one more pass,
/// whatever the data.
#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

template <class Key>
struct Search {
  Key low;  ///< The candidates are the keys from `low` to `high`.
  Key high;
  Key next;           ///< An upper bound on the key of the upper rank; when done, that key.
  std::int64_t rank;  ///< The lower rank, among the candidates.
  /// The number of candidates. If `high` is `missing_key`, it may include padding and dropped keys.
  std::int64_t count;
  bool is_pair;  ///< Whether the next rank is wanted too.
  bool is_done;  ///< If so, `low` is the key of the lower rank, and the candidates are its ties.

  KOGRAD_FUNCTION static Search among(const Key low, const Key high, const std::int64_t rank,
                                      const std::int64_t count, const bool is_pair) {
    Search search{low, high, missing_key<Key>(), rank, count, is_pair, false};
    search.check_done();
    return search;
  }

  /// The search in a row whose result is NaN: it finds the first NaN.
  KOGRAD_FUNCTION static Search undefined(const std::int64_t nans) {
    return among(missing_key<Key>(), missing_key<Key>(), 0, nans, false);
  }

  KOGRAD_FUNCTION Pair<Key> keys() const { return {low, next}; }

  /// Whether the next pass collects the candidates, given room for `capacity` keys.
  KOGRAD_FUNCTION bool collects(const int capacity) const {
    return low == high || (count <= capacity && high != missing_key<Key>());
  }

  /// A key's bin is its distance from `low`, shifted by this.
  KOGRAD_FUNCTION int shift(const int log2_bins) const {
    return max(bit_width(distance(low, high)) - log2_bins, 0);
  }

  KOGRAD_FUNCTION void check_done() {
    if (low == high && (!is_pair || rank + 1 < count)) {
      next = low;
      is_done = true;
    }
  }
};

/// What a pass finds besides its histogram or its candidates. Keys are stored as distances from
/// `low`.
template <class Key, class Count>
struct PassSummary {
  Unsigned<Key> least = ~Unsigned<Key>{0};  ///< The least and the greatest candidate.
  Unsigned<Key> greatest = 0;
  /// The distance from `high + 1` to the next key that occurs.
  Unsigned<Key> beyond = ~Unsigned<Key>{0};
  Count collected = 0;
};

/// The two splitters of sample select. The keys strictly between them become candidates.
template <class Key>
struct Bracket {
  Key low;
  Key high;
  /// Whether the keys that equal an end are counted. Data with few distinct values needs that,
  /// because the answer is then often an end, and its ties need not be stored. Other data saves the
  /// work, and treats the ends as outside.
  bool counts_ties;
};

/// How many keys of a row lie below, in and at the ends of its bracket.
template <class Count>
struct BracketCounts {
  Count values = 0;
  Count up_to_low = 0;
  Count candidates = 0;
  Count low_ties = 0;
  Count high_ties = 0;  ///< 0 if the ends are one key.
};

/// The search that remains after a row has been counted against its bracket. Sets `in_candidates`
/// if that search needs no keys but the candidates.
template <class Key, class Count>
KOGRAD_FUNCTION Search<Key> search_after_filter(const BracketCounts<Count>& counts,
                                                const Bracket<Key>& bracket,
                                                const KeyCodec<Key>& codec, const RankRule& rule,
                                                const int query, const std::int64_t length,
                                                bool& in_candidates) {
  const auto values = static_cast<std::int64_t>(counts.values);
  in_candidates = false;
  if (rule.is_undefined(values, length)) {
    return Search<Key>::undefined(length - values);
  }
  const Pair<std::int64_t> ranks = rule.ranks(query, values);
  const auto among = [&](const Key low, const Key high, const Count first, const Count end) {
    return Search<Key>::among(low, high, ranks.lower - static_cast<std::int64_t>(first),
                              static_cast<std::int64_t>(end - first), ranks.upper != ranks.lower);
  };
  const auto rank = static_cast<Count>(ranks.lower);
  const Count below_low = counts.up_to_low - counts.low_ties;
  const Count below_high = counts.up_to_low + counts.candidates;
  const Count up_to_high = below_high + counts.high_ties;
  const Key counted = bracket.counts_ties ? 1 : 0;
  if (rank < below_low) {
    return among(codec.least, bracket.low - counted, 0, below_low);
  }
  if (rank >= up_to_high) {
    return among(bracket.high + counted, codec.greatest, up_to_high, counts.values);
  }
  Search<Key> search =
      rank < counts.up_to_low
          ? among(bracket.low, bracket.low, below_low, counts.up_to_low)
          : (rank < below_high
                 ? among(bracket.low + 1, bracket.high - 1, counts.up_to_low, below_high)
                 : among(bracket.high, bracket.high, below_high, up_to_high));
  in_candidates = static_cast<Count>(ranks.upper) < up_to_high;
  if (in_candidates && !search.is_done) {
    search.next = bracket.high;
  }
  return search;
}

/// The bin of a histogram that holds a rank. Past the last bin, `count` is 0.
struct Bin {
  std::int64_t number;
  std::int64_t before;  ///< The sum of the bins before it.
  std::int64_t count;
};

/// `count_of(i)` gives the count in bin i of `bins`. One whole warp calls this.
template <class Count, class Lanes, class CountOf>
KOGRAD_FUNCTION Bin find_bin(const Lanes& lanes, const int bins, const std::int64_t wanted,
                             const CountOf& count_of) {
  const auto rank = static_cast<Count>(wanted);
  int first = 0;
  Count before = 0;
  if (bins > Lanes::width) {
    // Each lane sums a range of bins. They start at different offsets, to avoid bank conflicts.
    const int share = 1 << ceil_log2(ceil_div(bins, Lanes::width));
    Count mine = 0;
    KOGRAD_UNROLL_BY_8
    for (int i = 0; i < share; ++i) {
      const int bin = lanes.lane() * share + ((i + lanes.lane()) & (share - 1));
      mine += bin < bins ? count_of(bin) : 0;
    }
    const Count so_far = lanes.sum_so_far(mine);
    const int passed = lanes.count(so_far <= rank);
    first = passed * share;
    before = passed == 0 ? 0 : lanes.from_lane(so_far, max(passed - 1, 0));
  }
  for (; first < bins; first += Lanes::width) {
    const Count mine = first + lanes.lane() < bins ? count_of(first + lanes.lane()) : 0;
    const Count so_far = before + lanes.sum_so_far(mine);
    const int passed = lanes.count(so_far <= rank);
    if (passed < Lanes::width) {
      return {first + passed, static_cast<std::int64_t>(lanes.from_lane(so_far - mine, passed)),
              static_cast<std::int64_t>(lanes.from_lane(mine, passed))};
    }
    before = lanes.from_last(so_far);
  }
  return {bins, static_cast<std::int64_t>(before), 0};
}

/// Narrows a search to `bin` of the histogram, and to the keys that the pass has seen.
template <class Key, class Count>
KOGRAD_FUNCTION void after_histogram(Search<Key>& search, const PassSummary<Key, Count>& summary,
                                     const Bin& bin, const int log2_bins) {
  const int shift = search.shift(log2_bins);
  const Unsigned<Key> first = static_cast<Unsigned<Key>>(bin.number) << shift;
  const Unsigned<Key> last = first + ((Unsigned<Key>{1} << shift) - 1);
  search.high = step_up(search.low, min(last, summary.greatest));
  search.low = step_up(search.low, max(first, summary.least));
  search.rank -= bin.before;
  search.count = bin.count;
  search.check_done();
}

/// Finishes a search among the `candidates` that a pass collected. One whole warp calls this.
template <class Lanes, class Key, class Count>
KOGRAD_FUNCTION void after_collecting(const Lanes& lanes, Search<Key>& search,
                                      const PassSummary<Key, Count>& summary,
                                      const Key* candidates) {
  const Key above = step_up(search.high, 1);
  if (search.high != missing_key<Key>() && summary.beyond <= distance(above, missing_key<Key>())) {
    search.next = min(search.next, step_up(above, summary.beyond));
  }
  // Each step halves the range, and moves the new end to a key that occurs.
  const int size = static_cast<int>(summary.collected);
  std::int64_t below = 0;
  std::int64_t up_to = search.low == search.high ? search.count : size;
  while (search.low != search.high) {
    const Key pivot = step_up(search.low, distance(search.low, search.high) / 2);
    int count = 0;
    Pair<Key> around{least_key<Key>(), missing_key<Key>()};
    for (int i = lanes.lane(); i < size; i += Lanes::width) {
      const Key key = candidates[i];
      if (key <= pivot) {
        ++count;
        around.lower = max(around.lower, key);
      } else {
        around.upper = min(around.upper, key);
      }
    }
    count = lanes.sum(count);
    around.upper = lanes.min(around.upper);
    if (search.rank < count) {
      search.high = lanes.max(around.lower);
      search.next = min(search.next, around.upper);
      up_to = count;
    } else {
      search.low = around.upper;
      below = count;
    }
  }
  search.rank -= below;
  search.count = up_to - below;
  search.check_done();
  search.is_done = true;
}

}  // namespace kograd::impl::select::gpu
