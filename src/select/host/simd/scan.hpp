/// \file
/// Kernels that make one pass over keys in a buffer.

namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET {

/// Keys in a buffer, padded to whole vectors with `missing_key`.
template <class Key>
class PaddedKeys {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  PaddedKeys(Key* keys, const std::int64_t count)
      : keys_(keys), count_(count), padded_((count + S::lanes - 1) & -S::lanes) {
    if (padded_ != count) {
      S::store(S::all(missing_key<Key>()), keys + count);
    }
  }

  const Key* data() const { return keys_; }
  std::int64_t size() const { return count_; }

  /// How many keys are less than `bracket.lower`, and how many are at most `bracket.upper`.
  Pair<std::int64_t> probe(const Pair<Key> bracket) const {
    const Vector low = S::all(bracket.lower);
    const Vector high = S::all(bracket.upper);
    Vector below = S::all(0);
    Vector above = S::all(0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < padded_; i += S::lanes) {
      const Vector keys = S::load(keys_ + i);
      below = S::count(below, S::less(keys, low));
      above = S::count(above, S::less(high, keys));
    }
    return {S::sum(below), others(above)};
  }

  /// Copies the keys of the closed bracket, and perhaps padding after them. `to` may be `data()`.
  void compact(const Pair<Key> bracket, Key* to) const {
    // Shifted so that the bracket starts at the least key, one comparison tests both ends.
    const Unsigned<Key> width = distance(bracket.lower, bracket.upper);
    const Vector shift = S::all(static_cast<Key>(distance(bracket.lower, least_key<Key>())));
    const Vector limit = S::all(step_up(least_key<Key>(), width + 1));
    const Key* const end = keys_ + padded_;
#pragma GCC unroll 4
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      to += S::compress(keys, S::less(keys + shift, limit), to);
    }
  }

  /// \pre There is one.
  Key least_above(const Key key) const {
    // Measured down from `key`, with wrapping, the next key above it is the farthest.
    const Key origin = step_up(key, static_cast<Unsigned<Key>>(least_key<Key>()));
    Vector farthest = S::all(least_key<Key>());
    for (std::int64_t i = 0; i < padded_; i += S::lanes) {
      farthest = S::max(farthest, S::all(origin) - S::load(keys_ + i));
    }
    return static_cast<Key>(distance(S::greatest(farthest), origin));
  }

  std::int64_t filter(const Key greatest, const Pair<Key> bracket, Tally& tally,
                      Key* const survivors) const {
    const Vector low = S::all(bracket.lower);
    const Vector high = S::all(bracket.upper);
    Vector below_low = S::all(0);
    Vector above_low = S::all(0);
    Vector above_high = S::all(0);
    Vector nans = S::all(0);
    Key* to = survivors;
    const Key* const end = keys_ + padded_;
#pragma GCC unroll 2
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      const auto is_above_low = S::less(low, keys);
      below_low = S::count(below_low, S::less(keys, low));
      above_low = S::count(above_low, is_above_low);
      above_high = S::count(above_high, S::less(high, keys));
      nans = S::count(nans, S::less(S::all(greatest), keys));
      to += S::compress(keys, S::both(is_above_low, S::less(keys, high)), to);
    }
    const std::int64_t kept = to - survivors;
    const std::int64_t up_to_low = others(above_low);
    tally += {S::sum(below_low), up_to_low, up_to_low + kept, others(above_high), others(nans)};
    return kept;
  }

 private:
  /// How many keys are not among those counted as above some key. The padding is among them,
  /// unless none is.
  std::int64_t others(const Vector above) const { return min(count_, padded_ - S::sum(above)); }

  const Key* keys_;
  std::int64_t count_;
  std::int64_t padded_;
};

template <class Key>
std::int64_t count_up_to(Key* keys, const std::int64_t count, const Key key) {
  return PaddedKeys<Key>(keys, count).probe({key, key}).upper;
}

template <class Key>
std::int64_t filter(const KeyCodec<Key>& codec, Key* keys, const std::int64_t count,
                    const Pair<Key> bracket, Tally& tally, Key* survivors) {
  return PaddedKeys<Key>(keys, count).filter(codec.greatest, bracket, tally, survivors);
}

/// Bit `i` tells whether `keys[i]` is `key`, for the first `count` of up to 32 keys.
template <class Key>
inline std::uint32_t tie_bits(const Key* keys, const std::int64_t count, const Key key) {
  using S = Simd<Key>;
  std::uint32_t bits = 0;
  for (int i = 0; i < count; i += S::lanes) {
    bits |= S::bits(S::equal(S::load(keys + i), S::all(key))) << i;
  }
  return bits & (~0U >> (32 - count));
}

template <class Key>
std::int64_t find_tie(const Key* keys, const std::int64_t count, const Key key,
                      std::int64_t& skip) {
  std::int64_t left = skip;
  for (std::int64_t i = 0; i < count; i += 32) {
    std::uint32_t bits =
        count - i >= 32 ? tie_bits(keys + i, 32, key) : tie_bits(keys + i, count - i, key);
    const int ties = __builtin_popcount(bits);
    if (ties > left) {
      for (; left > 0; --left) {
        bits &= bits - 1;
      }
      return i + lowest_bit(bits);
    }
    left -= ties;
  }
  skip = left;
  return count;
}

}  // namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET
