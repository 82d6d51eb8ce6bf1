/// \file
/// Maps every key to a bin of a histogram, in order, with narrow bins where a sample found the
/// data.
#pragma once

#include "select/key.hpp"
#include "select/ranks.hpp"

#include <cstdint>

namespace kograd::impl::select::gpu {

/// The bins are equal ranges of keys, except that the first and the last also take all keys beyond
/// them. Floating keys grow like the logarithm of the value. That suits long tails, but puts half
/// of all keys very close to 0. So if the data has both signs, all keys in a *gap* around 0 count
/// as one key.
template <class Key>
class KeyBins {
 public:
  KeyBins() = default;

  /// `core` is two keys of values, in order. Most of the wanted keys should lie between them.
  KOGRAD_FUNCTION KeyBins(const KeyCodec<Key>& codec, const Pair<Key> core, const int bins)
      : last_(bins - 1) {
    const Unsigned<Key> width = distance(core.lower, core.upper);
    if (is_floating(codec.type) && core.lower <= 0 && core.upper >= 0 && width != 0) {
      // Each sign gets 8 to 20 powers of two. The gap then holds about as many elements as a full
      // bin.
      const Key binade = codec.greatest & -codec.greatest;
      const int per_binade = max(bins <= 512 ? bins / 16 : bins / 20, 1);
      shift_ = max(bit_width(binade) - bit_width(per_binade), 0);
      const Key half = static_cast<Key>(bins / 2) << shift_;
      const Key top = min<Key>(max<Key>(-core.lower, core.upper) + binade / 2, codec.greatest);
      gap_ = round_down(max<Key>(top - half, 0));
      origin_ = -half;
      return;
    }
    // The core takes at most three quarters of the bins, in their middle.
    const auto usable = static_cast<Unsigned<Key>>(bins - bins / 4);
    shift_ = max(bit_width(width) - bit_width(usable), 0);
    shift_ += (width >> shift_) >= usable ? 1 : 0;
    const Unsigned<Key> margin = ((last_ - (width >> shift_)) / 2) << shift_;
    gap_ = 0;
    origin_ = round_down(step_up(core.lower, -min(margin, distance(codec.least, core.lower))));
  }

  /// Calls `visit(bin)` for each key.
  template <int Size, class Visit>
  KOGRAD_FUNCTION void for_each_bin(const Key (&keys)[Size], const Visit& visit) const {
    if constexpr (sizeof(Key) == 8) {
      if (shift_ >= 32) {
        // The lower 32 bits cannot change a bin, and would more than double the work.
        const auto upper = [](const Key key) { return static_cast<std::int32_t>(key >> 32); };
        KOGRAD_UNROLL
        for (const Key key : keys) {
          visit(bin_of(upper(key), upper(gap_), upper(origin_), shift_ - 32));
        }
        return;
      }
    }
    KOGRAD_UNROLL
    for (const Key key : keys) {
      visit(bin_of<Key>(key, sizeof(Key) == 8 ? 0 : gap_, origin_, shift_));
    }
  }

  /// The least and the greatest key of a value that falls into `bin`. \pre The bin holds a value.
  KOGRAD_FUNCTION Pair<Key> keys_of(const KeyCodec<Key>& codec, const int bin) const {
    const Unsigned<Key> first = static_cast<Unsigned<Key>>(bin) << shift_;
    const Unsigned<Key> last = first | ((Unsigned<Key>{1} << shift_) - 1);
    const Key low = step_up(origin_, first);
    const Key high = step_up(origin_, min(last, distance<Key>(origin_, codec.greatest - gap_)));
    return {bin == 0 ? codec.least : max<Key>(low > 0 ? low + gap_ : low - gap_, codec.least),
            bin == last_ ? codec.greatest : (high >= 0 ? high + gap_ : high - gap_)};
  }

 private:
  template <class Word>
  KOGRAD_FUNCTION int bin_of(const Word key, const Word gap, const Word origin,
                             const int shift) const {
    const Word closed = key - clamp<Word>(key, -gap, gap);
    return static_cast<int>(
        min<Unsigned<Word>>(distance(origin, max(closed, origin)) >> shift, last_));
  }

  KOGRAD_FUNCTION Key round_down(const Key key) const {
    return static_cast<Key>(static_cast<Unsigned<Key>>(key) >> shift_ << shift_);
  }

  Key gap_;  // Half its width. With 64-bit keys it is 0 unless the shift is at least 32.
  // The start of the first bin, once the gap is closed. This and `gap_` are multiples of a bin's
  // width.
  Key origin_;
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

}  // namespace kograd::impl::select::gpu
