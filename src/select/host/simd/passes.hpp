/// \file
/// Kernels that make one pass over keys in a buffer.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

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
  Pair<std::int64_t> count_around(const Pair<Key> bracket) const {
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

  /// Copies the keys in the bracket, ends included. Padding may follow them. `to` may be `data()`.
  void compact(const Pair<Key> bracket, Key* to) const {
    const Vector shift = shift_of(bracket);
    const Vector limit = S::all(step_up(shifted_upper(bracket), 1));
    const Key* const end = keys_ + padded_;
#pragma GCC unroll 4
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      to += S::compress(keys, S::less(keys + shift, limit), to);
    }
  }

  /// `count_around` and `compact` in one pass. \pre The bracket leaves out some key of the type.
  Pair<std::int64_t> count_and_compact(const Guess<Key> guess, Key* const inside) const {
    const Pair<Key> bracket = guess.bracket;
    const std::int64_t stride = guess.upcoming.bytes * S::lanes / padded_;
    std::int64_t ahead = 0;
    const Vector low = S::all(bracket.lower);
    const Vector shift = shift_of(bracket);
    const Vector limit = S::all(shifted_upper(bracket) + 1);
    Vector below = S::all(0);
    Key* to = inside;
    const Key* const end = keys_ + padded_;
#pragma GCC unroll 4
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      prefetch(stride == 0 ? keys_ : guess.upcoming.start, ahead += stride);
      below = S::count(below, S::less(keys, low));
      to += S::compress(keys, S::less(keys + shift, limit), to);
    }
    const std::int64_t less = S::sum(below);
    return {less, min(less + (to - inside), count_)};
  }

  Pair<std::int64_t> split(const Key pivot, const Pair<Key*> to) const {
    const Vector pivots = S::all(pivot);
    Key* lesser = to.lower;
    Key* greater = to.upper;
    const Key* const end = keys_ + padded_;
#pragma GCC unroll 2
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      lesser += S::compress(keys, S::less(keys, pivots), lesser);
      greater += S::compress(keys, S::less(pivots, keys), greater);
    }
    const std::int64_t padding = pivot == missing_key<Key>() ? 0 : padded_ - count_;
    return {lesser - to.lower, greater - to.upper - padding};
  }

  /// The least key that is greater than `key`. \pre There is one.
  Key least_above(const Key key) const {
    // Measured down from `key`, with wrapping, the next key above it is the farthest.
    const Key origin = step_up(key, static_cast<Unsigned<Key>>(least_key<Key>()));
    Vector farthest = S::all(least_key<Key>());
    for (std::int64_t i = 0; i < padded_; i += S::lanes) {
      farthest = S::max(farthest, S::all(origin) - S::load(keys_ + i));
    }
    return static_cast<Key>(distance(S::greatest(farthest), origin));
  }

  std::int64_t filter(const Key greatest, const Pair<Key> bracket, BracketCounts& counts,
                      Key* const candidates) const {
    const Vector low = S::all(bracket.lower);
    const Vector high = S::all(bracket.upper);
    Vector below_low = S::all(0);
    Vector above_low = S::all(0);
    Vector above_high = S::all(0);
    Vector nans = S::all(0);
    Key* to = candidates;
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
    const std::int64_t kept = to - candidates;
    const std::int64_t up_to_low = others(above_low);
    counts += {S::sum(below_low), up_to_low, up_to_low + kept, others(above_high), others(nans)};
    return kept;
  }

  template <int Size>
  std::int64_t filter_group(const Key greatest, BracketGroup<Key>& group, Key* const inside) const {
    Vector lows[Size];
    Vector shifts[Size];
    Vector limits[Size];
    Vector below[Size];
    bool takes_padding = false;
    for (int i = 0; i < Size; ++i) {
      lows[i] = S::all(group.brackets[i].lower);
      shifts[i] = shift_of(group.brackets[i]);
      limits[i] = S::all(shifted_upper(group.brackets[i]));
      below[i] = S::all(0);
      takes_padding = takes_padding || group.brackets[i].upper == missing_key<Key>();
    }
    Vector nans = S::all(0);
    Key* to = inside;
    const Key* const end = keys_ + padded_;
    for (const Key* from = keys_; from < end; from += S::lanes) {
      const Vector keys = S::load(from);
      auto is_outside = S::less(limits[0], keys + shifts[0]);
#pragma GCC unroll 4
      for (int i = 0; i < Size; ++i) {
        below[i] = S::count(below[i], S::less(keys, lows[i]));
        is_outside =
            i == 0 ? is_outside : S::both(is_outside, S::less(limits[i], keys + shifts[i]));
      }
      nans = S::count(nans, S::less(S::all(greatest), keys));
      to += S::compress(keys, S::equal(S::ones_where(is_outside), S::all(0)), to);
    }
    for (int i = 0; i < Size; ++i) {
      group.below[i] += S::sum(below[i]);
    }
    group.values += others(nans);
    return to - inside - (takes_padding ? padded_ - count_ : 0);
  }

 private:
  /// Adding this moves the start of the bracket to the least key, so that one comparison tests both
  /// ends.
  static Vector shift_of(const Pair<Key> bracket) {
    return S::all(static_cast<Key>(distance(bracket.lower, least_key<Key>())));
  }
  static Key shifted_upper(const Pair<Key> bracket) {
    return step_up(least_key<Key>(), distance(bracket.lower, bracket.upper));
  }

  /// Turns a count of the keys above some key into the count of the others. The padding was counted
  /// as above, unless that key is the greatest.
  std::int64_t others(const Vector above) const { return min(count_, padded_ - S::sum(above)); }

  const Key* keys_;
  std::int64_t count_;
  std::int64_t padded_;
};

template <class Key>
std::int64_t count_up_to(Key* keys, const std::int64_t count, const Key key) {
  return PaddedKeys<Key>(keys, count).count_around({key, key}).upper;
}

template <class Key>
std::int64_t filter(const KeyCodec<Key>& codec, Key* keys, const std::int64_t count,
                    const Pair<Key> bracket, BracketCounts& counts, Key* candidates) {
  return PaddedKeys<Key>(keys, count).filter(codec.greatest, bracket, counts, candidates);
}

template <class Key>
std::int64_t filter_group(const KeyCodec<Key>& codec, Key* keys, const std::int64_t count,
                          BracketGroup<Key>& group, Key* to) {
  static_assert(max_group_size == 4);
  const PaddedKeys<Key> padded(keys, count);
  if (group.size == 2) {
    return padded.template filter_group<2>(codec.greatest, group, to);
  }
  return group.size == 3 ? padded.template filter_group<3>(codec.greatest, group, to)
                         : padded.template filter_group<4>(codec.greatest, group, to);
}

template <class Key>
Pair<std::int64_t> split(Key* keys, const std::int64_t count, const Key pivot,
                         const Pair<Key*> to) {
  return PaddedKeys<Key>(keys, count).split(pivot, to);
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

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
