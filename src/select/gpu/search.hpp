/// \file
/// The state of a search that streams a row, and how one pass over it narrows that state.
///
/// A *bracket* from a sample is a range of keys that very likely holds the wanted ranks. The first
/// pass counts against it. Each later pass either fills a histogram of the candidates, whose bins
/// follow their range, or, once few are left, collects them. Keys of b bits thus need at most
/// b / log2(bins) histograms and one more pass, whatever the data.
#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl {

template <class Key>
struct Search {
  Key low;  ///< The candidates are the keys from `low` to `high`.
  Key high;
  Key next;            ///< When done, the upper key; before, a key that it cannot exceed.
  std::int64_t rank;   ///< The lower rank, among the candidates.
  std::int64_t count;  ///< Of candidates. It may include padding and dropped keys if `high` is
                       ///< `missing_key`.
  bool is_pair;        ///< Whether the next rank is wanted too.
  bool is_done;        ///< Then `low` is the lower key, and the candidates are its ties.

  KOGRAD_FUNCTION static Search among(const Key low, const Key high, const std::int64_t rank,
                                      const std::int64_t count, const bool is_pair) {
    Search search{low, high, missing_key<Key>(), rank, count, is_pair, false};
    search.settle();
    return search;
  }

  /// A row that gives NaN: its first NaN is the answer.
  KOGRAD_FUNCTION static Search undefined(const std::int64_t nans) {
    return among(missing_key<Key>(), missing_key<Key>(), 0, nans, false);
  }

  KOGRAD_FUNCTION Pair<Key> keys() const { return {low, next}; }

  /// Whether the next pass collects, into room for `capacity` keys.
  KOGRAD_FUNCTION bool collects(const int capacity) const {
    return low == high || (count <= capacity && high != missing_key<Key>());
  }

  /// A key's bin is its distance from `low`, shifted by this.
  KOGRAD_FUNCTION int shift(const int log2_bins) const {
    return max(bit_width(distance(low, high)) - log2_bins, 0);
  }

  KOGRAD_FUNCTION void settle() {
    if (low == high && (!is_pair || rank + 1 < count)) {
      next = low;
      is_done = true;
    }
  }
};

/// What a pass learns besides its histogram or its candidates. Keys are distances from `low`.
template <class Key, class Count>
struct Tally {
  Unsigned<Key> least = ~Unsigned<Key>{0};  ///< Of the candidates.
  Unsigned<Key> greatest = 0;
  Unsigned<Key> beyond = ~Unsigned<Key>{0};  ///< From `high + 1` to the first key after it.
  Count collected = 0;
};

/// Two keys of a sample. The *survivors* of a row are strictly between them.
template <class Key>
struct Bracket {
  Key low;
  Key high;
  /// Whether the ties of the ends are counted. Few-valued data needs that, and no room for them;
  /// other data saves the work, and treats them as outside.
  bool counts_ties;
};

/// How the keys of a row stand to its bracket.
template <class Count>
struct Census {
  Count values = 0;
  Count up_to_low = 0;
  Count survivors = 0;
  Count low_ties = 0;
  Count high_ties = 0;  ///< 0 if the ends are one key.
};

/// The search that is left after a census. Sets `in_survivors` if they hold all that it needs.
template <class Key, class Count>
KOGRAD_FUNCTION Search<Key> after_census(const Census<Count>& census, const Bracket<Key>& bracket,
                                         const KeyCodec<Key>& codec, const RankRule& rule,
                                         const int target, const std::int64_t length,
                                         bool& in_survivors) {
  const auto values = static_cast<std::int64_t>(census.values);
  in_survivors = false;
  if (rule.is_undefined(values, length)) {
    return Search<Key>::undefined(length - values);
  }
  const Pair<std::int64_t> ranks = rule.ranks(target, values);
  const auto among = [&](const Key low, const Key high, const Count first, const Count end) {
    return Search<Key>::among(low, high, ranks.lower - static_cast<std::int64_t>(first),
                              static_cast<std::int64_t>(end - first), ranks.upper != ranks.lower);
  };
  const auto rank = static_cast<Count>(ranks.lower);
  const Count below_low = census.up_to_low - census.low_ties;
  const Count below_high = census.up_to_low + census.survivors;
  const Count up_to_high = below_high + census.high_ties;
  const Key counted = bracket.counts_ties ? 1 : 0;
  if (rank < below_low) {
    return among(codec.least, bracket.low - counted, 0, below_low);
  }
  if (rank >= up_to_high) {
    return among(bracket.high + counted, codec.greatest, up_to_high, census.values);
  }
  Search<Key> search =
      rank < census.up_to_low
          ? among(bracket.low, bracket.low, below_low, census.up_to_low)
          : (rank < below_high
                 ? among(bracket.low + 1, bracket.high - 1, census.up_to_low, below_high)
                 : among(bracket.high, bracket.high, below_high, up_to_high));
  in_survivors = static_cast<Count>(ranks.upper) < up_to_high;
  if (in_survivors && !search.is_done) {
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

/// `count_of(i)` gives bin i of `bins`. One warp calls this.
template <class Count, class Lanes, class CountOf>
KOGRAD_FUNCTION Bin find_bin(const Lanes& lanes, const int bins, const std::int64_t wanted,
                             const CountOf& count_of) {
  const auto rank = static_cast<Count>(wanted);
  int first = 0;
  Count before = 0;
  if (bins > Lanes::width) {
    // Each lane sums a share, starting at a place of its own, to spare the banks of scratch.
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

/// Narrows a search to `bin` of the histogram that a pass with `tally` filled.
template <class Key, class Count>
KOGRAD_FUNCTION void after_histogram(Search<Key>& search, const Tally<Key, Count>& tally,
                                     const Bin& bin, const int log2_bins) {
  const int shift = search.shift(log2_bins);
  const Unsigned<Key> first = static_cast<Unsigned<Key>>(bin.number) << shift;
  const Unsigned<Key> last = first + ((Unsigned<Key>{1} << shift) - 1);
  search.high = step_up(search.low, min(last, tally.greatest));
  search.low = step_up(search.low, max(first, tally.least));
  search.rank -= bin.before;
  search.count = bin.count;
  search.settle();
}

/// Ends a search among the `candidates` that a pass collected. One warp calls this.
template <class Lanes, class Key, class Count>
KOGRAD_FUNCTION void after_collecting(const Lanes& lanes, Search<Key>& search,
                                      const Tally<Key, Count>& tally, const Key* candidates) {
  const Key above = step_up(search.high, 1);
  if (search.high != missing_key<Key>() && tally.beyond <= distance(above, missing_key<Key>())) {
    search.next = min(search.next, step_up(above, tally.beyond));
  }
  // Each step halves the range, and snaps the new end to a key that occurs.
  const int size = static_cast<int>(tally.collected);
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
  search.settle();
  search.is_done = true;
}

}  // namespace kograd::impl
