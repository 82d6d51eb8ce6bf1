/// \file
/// What is known of one target of one row. Only combined counts change it, so every rank has the
/// same.
#pragma once

#include "mpi/message.hpp"
#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl::distributed {

/// The bins of the first count. Ties of an edge are only counted, so they cannot flood a list.
enum BracketBin {
  below_bracket,
  on_low_edge,
  in_bracket,
  on_high_edge,
  above_bracket,
  bracket_bins
};

/// Where the upper rank of a target is.
enum class Upper : std::uint8_t {
  absent,  ///< It is the lower.
  within,  ///< In the range.
  beyond,  ///< It has the least key above the range.
};

/// Which keys from `low` to `reach` the lists of the lanes hold, unless they overflowed.
enum class Cover : std::uint8_t { none, all_but_edges, all };

template <class Key>
struct Probe {
  std::int64_t values;  ///< How many the whole row has.
  std::int64_t rank;    ///< The lower rank, among the values in the range.

  /// The *range*, in which the key of the lower rank lies. At first it is the bracket.
  Key low;
  Key high;
  Key reach;  ///< The key of the upper rank is at most this; in the end it is this.
  Upper upper;
  Cover cover;
  bool is_undefined;

  KOGRAD_FUNCTION bool is_settled() const { return low == high; }

  /// Makes the distance of a key from `low` into its digit.
  KOGRAD_FUNCTION int digit_shift() const {
    return max(bit_width(distance(low, high)) - digit_bits, 0);
  }

  /// Takes the count of the values in the whole row, which has `length` elements.
  KOGRAD_FUNCTION void start(const RankRule& rule, const int target, const std::int64_t count,
                             const std::int64_t length) {
    values = count;
    is_undefined = rule.is_undefined(values, length);
    if (is_undefined) {
      low = high = reach = missing_key<Key>();
      return;
    }
    const Pair<std::int64_t> ranks = rule.place(target, values).ranks;
    rank = ranks.lower;
    upper = ranks.upper == ranks.lower ? Upper::absent : Upper::within;
  }

  /// Takes the counts of the bracket's bins. `length` is that of the whole row.
  KOGRAD_FUNCTION void enter(const KeyCodec<Key>& codec, const RankRule& rule, const int target,
                             const std::int64_t length, const Packing packing, const Word* counts) {
    std::int64_t count = 0;
    for (int bin = 0; bin < bracket_bins; ++bin) {
      count += packing.get(counts, bin);
    }
    start(rule, target, count, length);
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
      cover = is_inside ? Cover::all : Cover::all_but_edges;
    }
  }

  /// Takes the counts of the digits.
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
    if (cover == Cover::none) {
      cover = Cover::all;
    }
  }

 private:
  /// Makes the bin of the lower rank the range. Returns it, and that of an upper rank that was
  /// within the range.
  template <class KeysOf>
  KOGRAD_FUNCTION Pair<int> descend(const Packing packing, const Word* counts, const int last_bin,
                                    const KeysOf& keys_of) {
    int bin = 0;
    while (bin < last_bin && rank >= packing.get(counts, bin)) {
      rank -= packing.get(counts, bin++);
    }
    int upper_bin = bin;
    const bool parts = upper == Upper::within && rank + 1 >= packing.get(counts, bin);
    if (parts) {
      do {
        upper_bin = min(upper_bin + 1, last_bin);
      } while (upper_bin < last_bin && packing.get(counts, upper_bin) == 0);
    }
    if (upper != Upper::beyond) {
      reach = keys_of(upper_bin).upper;
      upper = parts ? Upper::beyond : upper;
    }
    const Pair<Key> keys = keys_of(bin);
    low = keys.lower;
    high = keys.upper;
    return {bin, upper_bin};
  }
};

}  // namespace kograd::impl::distributed
