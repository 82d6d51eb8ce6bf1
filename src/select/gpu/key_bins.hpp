/// \file
/// Sorts all keys into ordered bins that are fine where a sample found the data.
#pragma once

#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl {

/// Bins are equal steps of keys, and the first and the last also take all that lies beyond them.
/// Floating keys are logarithmic, which suits long tails, but half of them lie next to 0. So where
/// the data has both signs, the keys of a *hole* around 0 count as one.
template <class Key>
class KeyBins {
 public:
  KeyBins() = default;

  /// `core` is two keys of values, in order, that have most of the wanted ones between them.
  KOGRAD_FUNCTION KeyBins(const KeyCodec<Key>& codec, const Pair<Key> core, const int bins)
      : last_(bins - 1) {
    const Unsigned<Key> width = distance(core.lower, core.upper);
    if (is_floating(codec.type) && core.lower <= 0 && core.upper >= 0 && width != 0) {
      // Each sign gets 8 to 20 binades: about so many that the hole holds as much as a full bin.
      const Key binade = codec.greatest & -codec.greatest;
      const int per_binade = max(bins <= 512 ? bins / 16 : bins / 20, 1);
      shift_ = max(bit_width(binade) - bit_width(per_binade), 0);
      const Key half = static_cast<Key>(bins / 2) << shift_;
      const Key top = min<Key>(max<Key>(-core.lower, core.upper) + binade / 2, codec.greatest);
      hole_ = round_down(max<Key>(top - half, 0));
      origin_ = -half;
      return;
    }
    // The core takes at most three quarters of the bins, in their middle.
    const auto usable = static_cast<Unsigned<Key>>(bins - bins / 4);
    shift_ = max(bit_width(width) - bit_width(usable), 0);
    shift_ += (width >> shift_) >= usable ? 1 : 0;
    const Unsigned<Key> margin = ((last_ - (width >> shift_)) / 2) << shift_;
    hole_ = 0;
    origin_ = round_down(step_up(core.lower, -min(margin, distance(codec.least, core.lower))));
  }

  /// Calls `visit(bin)` for each key.
  template <int Size, class Visit>
  KOGRAD_FUNCTION void for_each_bin(const Key (&keys)[Size], const Visit& visit) const {
    if constexpr (sizeof(Key) == 8) {
      if (shift_ >= 32) {
        // The lower words cannot change a bin, and would more than double the work.
        const auto upper = [](const Key key) { return static_cast<std::int32_t>(key >> 32); };
        KOGRAD_UNROLL
        for (const Key key : keys) {
          visit(bin_of(upper(key), upper(hole_), upper(origin_), shift_ - 32));
        }
        return;
      }
    }
    KOGRAD_UNROLL
    for (const Key key : keys) {
      visit(bin_of<Key>(key, sizeof(Key) == 8 ? 0 : hole_, origin_, shift_));
    }
  }

  /// The least key of a value in a bin, and the greatest. \pre The bin holds a value.
  KOGRAD_FUNCTION Pair<Key> keys_of(const KeyCodec<Key>& codec, const int bin) const {
    const Unsigned<Key> first = static_cast<Unsigned<Key>>(bin) << shift_;
    const Unsigned<Key> last = first | ((Unsigned<Key>{1} << shift_) - 1);
    const Key low = step_up(origin_, first);
    const Key high = step_up(origin_, min(last, distance<Key>(origin_, codec.greatest - hole_)));
    return {bin == 0 ? codec.least : max<Key>(low > 0 ? low + hole_ : low - hole_, codec.least),
            bin == last_ ? codec.greatest : (high >= 0 ? high + hole_ : high - hole_)};
  }

 private:
  template <class Word>
  KOGRAD_FUNCTION int bin_of(const Word key, const Word hole, const Word origin,
                             const int shift) const {
    const Word closed = key - clamp<Word>(key, -hole, hole);
    return static_cast<int>(
        min<Unsigned<Word>>(distance(origin, max(closed, origin)) >> shift, last_));
  }

  KOGRAD_FUNCTION Key round_down(const Key key) const {
    return static_cast<Key>(static_cast<Unsigned<Key>>(key) >> shift_ << shift_);
  }

  Key hole_;    // Its half width. With 64-bit keys, 0 unless the shift is at least 32.
  Key origin_;  // Of the first bin, once the hole is closed. Both are whole bins.
  int shift_;
  int last_;
};

/// The values of a row whose keys lie from `keys.lower` to `keys.upper`, and so have the ranks from
/// `before` to `end - 1`.
template <class Key>
struct KeyRange {
  Pair<Key> keys;
  int before;
  int end;
};

}  // namespace kograd::impl
