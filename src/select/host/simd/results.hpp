/// \file
/// KeyCodec's `middle` and `between` for vectors of floats or doubles.

namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET {

/// `blend` of the words `low` and `high`, where it is finite, and else not finite either.
template <class Key, class Vector>
inline Vector blend_words(const Vector low, const Vector high, const Vector mean,
                          const double* leans) {
  using S = Simd<Key>;
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef Real<Key> Reals __attribute__((vector_size(S::lanes * sizeof(Key))));
  typedef std::common_type_t<double, Key> Doubles __attribute__((vector_size(S::lanes * 8)));
  // NOLINTEND(modernize-use-using)
  Doubles lean;
  std::memcpy(&lean, leans, sizeof(lean));
  Reals reals[3] = {__builtin_convertvector(lean, Reals)};
  Key* const words = reinterpret_cast<Key*>(reals);
  const Vector lean_bits = S::load(words);
  S::store(S::choose(S::less(lean_bits, S::all(0)), high, low), words);
  S::store(low, words + S::lanes);
  S::store(high, words + 2 * S::lanes);
  Doubles step =
      (__builtin_convertvector(reals[2], Doubles) - __builtin_convertvector(reals[1], Doubles)) *
      lean;
  // As in `rounded_product`: the product must not fuse with the sum.
  asm("" : "+m"(step));
  reals[0] = __builtin_convertvector(__builtin_convertvector(reals[0], Doubles) + step, Reals);
  // In double, the blend of two floats by a half rounds to their mean. That of doubles may not.
  if constexpr (sizeof(Key) == 8) {
    return S::choose(S::equal(lean_bits, S::all(bit_cast<Key>(lean_of(0.5)))), mean,
                     S::load(words));
  } else {
    return S::load(words);
  }
}

template <class Key>
std::int64_t store_results(const KeyCodec<Key>& codec, const Pair<const Key*> keys,
                           const double* leans, const std::int64_t count, void* out) {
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
    auto value = S::halve_reals(S::add_reals(low, high));
    if (leans != nullptr) {
      value = blend_words<Key>(low, high, value, leans + done);
    }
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

}  // namespace kograd::impl::cpu::KOGRAD_SIMD_TARGET
