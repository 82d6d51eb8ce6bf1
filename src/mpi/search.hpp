/// \file
/// The state of the search for one query in one row. Only counts that have been combined over the
/// ranks change it, so it is the same on every rank.
#pragma once

#include "mpi/message.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl::mpi {

/// The bins of the first count. Keys that equal an end of the bracket are only counted, so that
/// ties cannot flood a list.
enum BracketBin {
  below_bracket,
  on_low_edge,
  in_bracket,
  on_high_edge,
  above_bracket,
  bracket_bins
};

/// Where the upper rank of a query is.
enum class UpperRank : std::uint8_t {
  absent,  ///< The query has only one rank.
  within,  ///< In the range.
  beyond,  ///< It has the least key above the range.
};

/// Which of the keys from `low` to `upper_limit` are in the lists of the work items, unless those
/// overflowed.
enum class ListCoverage : std::uint8_t { none, all_but_edges, all };

template <class Key>
struct Search {
  std::int64_t values;  ///< The number of values in the whole row.
  std::int64_t rank;    ///< The lower rank, among the values in the range.

  /// The *range*, in which the key of the lower rank lies. At first it is the bracket.
  Key low;
  Key high;
  Key upper_limit;  ///< An upper bound on the key of the upper rank; in the end, that key.
  UpperRank upper;
  ListCoverage coverage;
  bool is_undefined;

  KOGRAD_FUNCTION bool is_done() const { return low == high; }

  /// A key's digit is its distance from `low`, shifted right by this.
  KOGRAD_FUNCTION int digit_shift() const {
    return max(bit_width(distance(low, high)) - digit_bits, 0);
  }

  /// Sets the ranks from `count`, the number of values in the whole row of `length` elements.
  KOGRAD_FUNCTION void start(const RankRule& rule, const int query, const std::int64_t count,
                             const std::int64_t length) {
    values = count;
    is_undefined = rule.is_undefined(values, length);
    if (is_undefined) {
      low = high = upper_limit = missing_key<Key>();
      return;
    }
    const Pair<std::int64_t> ranks = rule.weighted_ranks(query, values).ranks;
    rank = ranks.lower;
    upper = ranks.upper == ranks.lower ? UpperRank::absent : UpperRank::within;
  }

  /// Narrows the range by the counts of the bracket's bins. `length` is that of the whole row.
  KOGRAD_FUNCTION void enter(const KeyCodec<Key>& codec, const RankRule& rule, const int query,
                             const std::int64_t length, const Packing packing, const Word* counts) {
    std::int64_t count = 0;
    for (int bin = 0; bin < bracket_bins; ++bin) {
      count += packing.get(counts, bin);
    }
    start(rule, query, count, length);
    if (is_undefined) {
      return;
    }
    const Key firsts[] = {codec.least, low, step_up(low, 1), high, step_up(high, 1)};
    const Key lasts[] = {step_up(low, ~Unsigned<Key>{0}), low, step_up(high, ~Unsigned<Key>{0}),
                         high, codec.greatest};
    const Pair<int> bins = descend(packing, counts, above_bracket, [&](const int bin) {
      return Pair<Key>{firsts[bin], lasts[bin]};
    });
    if (bins.lower != below_bracket && bins.upper != above_bracket) {
      const bool is_inside = bins.lower == in_bracket && bins.upper == in_bracket;
      coverage = is_inside ? ListCoverage::all : ListCoverage::all_but_edges;
    }
  }

  /// Narrows the range by the histogram of a digit.
  KOGRAD_FUNCTION void narrow(const Packing packing, const Word* counts) {
    const int shift = digit_shift();
    const Key origin = low;
    const Unsigned<Key> width = distance(low, high);
    descend(packing, counts, static_cast<int>(width >> shift), [&](const int bin) {
      const Unsigned<Key> first = static_cast<Unsigned<Key>>(bin) << shift;
      const Unsigned<Key> last =
          min<Unsigned<Key>>(first | ((Unsigned<Key>{1} << shift) - 1), width);
      return Pair<Key>{step_up(origin, first), step_up(origin, last)};
    });
    if (coverage == ListCoverage::none) {
      coverage = ListCoverage::all;
    }
  }

 private:
  /// Narrows the range to the bin of the lower rank. Returns that bin, and the bin of the upper
  /// rank if that was within the range.
  template <class KeysOf>
  KOGRAD_FUNCTION Pair<int> descend(const Packing packing, const Word* counts, const int last_bin,
                                    const KeysOf& keys_of) {
    int bin = 0;
    while (bin < last_bin && rank >= packing.get(counts, bin)) {
      rank -= packing.get(counts, bin++);
    }
    int upper_bin = bin;
    const bool parts = upper == UpperRank::within && rank + 1 >= packing.get(counts, bin);
    if (parts) {
      do {
        upper_bin = min(upper_bin + 1, last_bin);
      } while (upper_bin < last_bin && packing.get(counts, upper_bin) == 0);
    }
    if (upper != UpperRank::beyond) {
      upper_limit = keys_of(upper_bin).upper;
      upper = parts ? UpperRank::beyond : upper;
    }
    const Pair<Key> keys = keys_of(bin);
    low = keys.lower;
    high = keys.upper;
    return {bin, upper_bin};
  }
};

}  // namespace kograd::impl::mpi
