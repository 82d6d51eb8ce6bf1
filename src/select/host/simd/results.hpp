/// \file
/// KeyCodec's `middle` and `between` for vectors.

namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET {

/// `lerp` of the words `low` and `high`. Where the scalar result is not finite, this one is not
/// finite either.
template <class Key, class Vector>
inline Vector lerp_words(const Vector low, const Vector high, const Vector mean,
                         const double* signed_weights) {
  using S = Simd<Key>;
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Real<Key> Reals __attribute__((vector_size(S::lanes * sizeof(Key))));
  typedef std::common_type_t<double, Key> Doubles __attribute__((vector_size(S::lanes * 8)));
  // NOLINTEND(modernize-use-using)
  Doubles signed_weight;
  std::memcpy(&signed_weight, signed_weights, sizeof(signed_weight));
  Reals reals[3] = {__builtin_convertvector(signed_weight, Reals)};
  Key* const words = reinterpret_cast<Key*>(reals);
  const Vector weight_bits = S::load(words);
  S::store(S::choose(S::less(weight_bits, S::all(0)), high, low), words);
  S::store(low, words + S::lanes);
  S::store(high, words + 2 * S::lanes);
  Doubles step =
      (__builtin_convertvector(reals[2], Doubles) - __builtin_convertvector(reals[1], Doubles)) *
      signed_weight;
  // As in `rounded_product`: the product must not fuse with the sum.
  asm("" : "+m"(step));
  reals[0] = __builtin_convertvector(__builtin_convertvector(reals[0], Doubles) + step, Reals);
  // Interpolating two floats by a half, in double, rounds to their mean. For doubles it may not, so
  // the mean is used.
  if constexpr (sizeof(Key) == 8) {
    return S::choose(S::equal(weight_bits, S::all(bit_cast<Key>(signed_weight_of(0.5)))), mean,
                     S::load(words));
  } else {
    return S::load(words);
  }
}

/// Interpolates by the weights from number `first` on, or takes the mean if there are none.
template <class Key, class Vector>
inline Vector lerp_reals(const Vector low, const Vector high, const double* signed_weights,
                         const std::int64_t first) {
  const Vector mean = Simd<Key>::halve_reals(Simd<Key>::add_reals(low, high));
  return signed_weights == nullptr ? mean
                                   : lerp_words<Key>(low, high, mean, signed_weights + first);
}

template <class Key>
std::int64_t store_reals(const KeyCodec<Key>& codec, const Pair<const Key*> keys,
                         const double* signed_weights, const std::int64_t count, void* out) {
  using S = Simd<Key>;
  const VectorCodec<Key> vectors(codec);
  const auto missing = S::all(missing_key<Key>());
  const auto largest_finite = S::all(codec.greatest - 1);
  const auto quiet_nan = S::all(codec.quiet_nan);
  std::int64_t done = 0;
  for (; done + S::lanes <= count; done += S::lanes) {
    const auto lower = S::load(keys.lower + done);
    const auto upper = S::load(keys.upper + done);
    const auto low = vectors.reflect(lower);
    const auto high = vectors.reflect(upper);
    const auto is_single = S::equal(lower, upper);
    const auto value = lerp_reals<Key>(low, high, signed_weights, done);
    const auto magnitude = S::choose(is_single, S::all(0), value & missing);
    if (S::bits(S::less(largest_finite, magnitude)) != 0) {
      break;
    }
    const auto single = S::choose(S::equal(lower, missing), quiet_nan, low);
    const auto unsigned_zero = S::choose(S::equal(magnitude, S::all(0)), magnitude, value);
    S::store(S::choose(is_single, single, unsigned_zero), static_cast<Key*>(out) + done);
  }
  return done;
}

/// Converts finite 16-bit floats, given as keys, to the bits of floats, and floats back to words.
template <class Key>
class ShortReals {
  using S = Simd<Key>;
  using Vector = typename S::Vector;

 public:
  explicit ShortReals(const DType type)
      : shift_(type == DType::f16 ? 13 : 16),
        bias_(S::all(type == DType::f16 ? 112 << 23 : 0)),
        least_normal_(S::all(type == DType::f16 ? 1 << 10 : 0)) {}

  Vector widen(const Vector key) const {
    const Vector magnitude = S::max(key, S::all(0) - key);
    const Vector subnormal = S::add_reals(magnitude + S::all(half), S::all(half ^ sign));
    return S::choose(S::less(magnitude, least_normal_), subnormal,
                     S::shift_left(magnitude, shift_) + bias_) ^
           (key & S::all(sign));
  }

  /// Rounds to nearest-even, and gives zero no sign.
  Vector narrow(const Vector real) const {
    const Vector bits = real & S::all(~sign);
    const Vector to_even =
        S::all((1 << (shift_ - 1)) - 1) + (S::shift_right(bits, shift_) & S::all(1));
    const Vector normal = S::shift_right(bits - bias_ + to_even, shift_);
    const Vector subnormal = S::add_reals(bits, S::all(half)) - S::all(half);
    const Vector magnitude =
        S::choose(S::less(S::shift_right(bits - bias_, shift_), least_normal_), subnormal, normal);
    return S::choose(S::equal(magnitude, S::all(0)), magnitude, word_of(magnitude, real));
  }

  static Vector word_of(const Vector magnitude, const Vector signs) {
    return magnitude ^ S::shift_right(signs & S::all(sign), 16);
  }

 private:
  static constexpr Key sign = least_key<Key>();

  /// The bits of 0.5. Its last place has the size of a subnormal float16's, so adding it converts
  /// subnormals.
  static constexpr Key half = 126 << 23;

  int shift_;
  Vector bias_;
  Vector least_normal_;
};

/// Stops before a vector that has an infinity, or whose sum might overflow.
template <class Key>
std::int64_t lerp_short_reals(const KeyCodec<Key>& codec, const Pair<const Key*> keys,
                              const double* signed_weights, const std::int64_t count, Key* words) {
  using S = Simd<Key>;
  const ShortReals<Key> reals(codec.type);
  const auto zero = S::all(0);
  const auto limit = S::all(codec.greatest - (codec.type == DType::f16 ? 0 : 1 << 7));
  std::int64_t done = 0;
  for (; done + S::lanes <= count; done += S::lanes) {
    const auto lower = S::load(keys.lower + done);
    const auto upper = S::load(keys.upper + done);
    auto word = S::choose(S::equal(lower, S::all(missing_key<Key>())), S::all(codec.quiet_nan),
                          reals.word_of(S::max(lower, zero - lower), lower));
    if (const std::uint32_t singles = S::bits(S::equal(lower, upper)); singles != all_lanes<Key>) {
      if ((singles | S::bits(S::less(S::max(upper, zero - lower), limit))) != all_lanes<Key>) {
        break;
      }
      const auto low = reals.widen(lower);
      const auto high = reals.widen(upper);
      word = S::choose(S::equal(lower, upper), word,
                       reals.narrow(lerp_reals<Key>(low, high, signed_weights, done)));
    }
    S::store(word, words + done);
  }
  return done;
}

/// Integer results are never interpolated: they are the mean, truncated toward zero.
template <class Key>
std::int64_t halve_integers(const Pair<const Key*> keys, const std::int64_t count, Key* words) {
  using S = Simd<Key>;
  std::int64_t done = 0;
  for (; done + S::lanes <= count; done += S::lanes) {
    const auto lower = S::load(keys.lower + done);
    const auto upper = S::load(keys.upper + done);
    const auto floor = (lower & upper) + S::shift_right(lower ^ upper, 1);
    const auto is_negative = S::ones_where(S::less(floor, S::all(0)));
    S::store(floor + (is_negative & (lower ^ upper) & S::all(1)), words + done);
  }
  return done;
}

template <class Key>
std::int64_t store_results(const KeyCodec<Key>& codec, const Pair<const Key*> keys,
                           const double* signed_weights, const std::int64_t count, void* out) {
  if (is_floating(codec.type) && codec.size == sizeof(Key)) {
    return store_reals(codec, keys, signed_weights, count, out);
  }
  Key words[max_tile_rows];
  std::int64_t done = 0;
  if (!is_floating(codec.type)) {
    done = halve_integers(keys, count, words);
  } else if constexpr (sizeof(Key) == 4) {
    done = lerp_short_reals(codec, keys, signed_weights, count, words);
  }
  store_block({out, codec.type, codec.size, false}, {0, {done, 1}, {1, 0}}, words, 0, false);
  return done;
}

}  // namespace kograd::impl::select::host::KOGRAD_SIMD_TARGET
