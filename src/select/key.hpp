/// \file
/// Order-preserving keys: signed integers that compare as the elements do. Selection sees nothing
/// else, so it is compiled only twice: for int32 keys, which serve types of up to 4 bytes, and for
/// int64 keys.
#pragma once

#include "primitives/element.hpp"
#include "primitives/scalar.hpp"

#include <kograd/config.hpp>
#include <kograd/impl/kernels/ordered_key.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl::select {

template <class Key>
using Unsigned = std::make_unsigned_t<Key>;

/// The greatest key. NaNs and padding get it, so that they sort last. No floating value has this
/// key. The greatest int32 or int64 does, but that is harmless, because a wanted rank is always
/// below the number of values.
template <class Key>
KOGRAD_FUNCTION constexpr Key missing_key() {
  return static_cast<Key>(~Unsigned<Key>{0} >> 1);
}

template <class Key>
KOGRAD_FUNCTION constexpr Key least_key() {
  return -missing_key<Key>() - 1;
}

/// `high - low` in wrapping arithmetic. So one comparison,
/// `distance(low, key) <= distance(low, high)`, tests whether a key lies in a range.
template <class Key>
KOGRAD_FUNCTION Unsigned<Key> distance(const Key low, const Key high) {
  return static_cast<Unsigned<Key>>(high) - static_cast<Unsigned<Key>>(low);
}

/// `key + steps` in wrapping arithmetic.
template <class Key>
KOGRAD_FUNCTION Key step_up(const Key key, const Unsigned<Key> steps) {
  return static_cast<Key>(static_cast<Unsigned<Key>>(key) + steps);
}

/// `low + weight * (high - low)`, computed from the nearer end and without overflow. If one end is
/// infinite, the result is that infinity; between -inf and +inf it is NaN.
/// \pre low <= high, 0 < weight < 1
KOGRAD_FUNCTION double lerp(const double low, const double high, const double weight) {
  const double span = high - low;
  if (span * 0 != 0) {
    return rounded_product(low, 1 - weight) + rounded_product(high, weight);
  }
  return weight < 0.5 ? low + rounded_product(span, weight)
                      : high - rounded_product(span, 1 - weight);
}

/// The exact (a + b) / 2, rounded once.
KOGRAD_FUNCTION double mean_of_integers(const std::int64_t a, const std::int64_t b) {
  // The sums of the upper and of the lower halves are exact, so only their sum rounds.
  const auto high = static_cast<double>((a >> 32) + (b >> 32));
  const auto low = static_cast<double>((a & 0xffffffff) + (b & 0xffffffff));
  return high * 0x1p31 + low / 2;
}

/// `lerp` for integers, with the same result wherever doubles hold both ends exactly. The ends are
/// not rounded first, so the result never crosses their mean, and never falls as `weight` rises.
/// \pre low <= high, 0 < weight < 1, weight != 0.5
template <class Key>
KOGRAD_FUNCTION double lerp_integers(const Key low, const Key high, const double weight) {
  if constexpr (sizeof(Key) < 8) {
    return lerp(low, high, weight);
  } else {
    const double step = rounded_product(static_cast<double>(distance(low, high)),
                                        weight < 0.5 ? weight : weight - 1);
    const auto whole_step = static_cast<Key>(step);
    const double fraction = step - static_cast<double>(whole_step);
    const Key whole = (weight < 0.5 ? low : high) + whole_step;
    constexpr Key greatest_exact = Key{1} << 53;
    if (-greatest_exact <= whole && whole <= greatest_exact) {
      return static_cast<double>(whole) + fraction;
    }
    // Doubles are 2 or more apart here, so any fraction rounds as a half does.
    return mean_of_integers(whole, whole + (fraction > 0 ? 1 : 0) - (fraction < 0 ? 1 : 0));
  }
}

/// The codec for a type that is known only at run time. It converts between the words of
/// primitives/element.hpp and keys, without a branch on the type. It orders elements as OrderedKey
/// does.
///
/// A word that is not negative is its own key. A negative word maps to `word * scale + offset`. For
/// a floating type that is minus its magnitude, so -0 and +0 get the same key. For an integer type
/// it is the value, so the key of an integer is always the integer itself.
template <class Key>
struct KeyCodec {
  DType type;
  int size;  ///< Bytes in an element.
  Unsigned<Key> scale = 1;
  Unsigned<Key> offset = 0;
  /// The keys of values run from `least` to `greatest`: from -inf to +inf, or over the range of an
  /// integer type. The keys of NaNs lie outside.
  Key least = 0;
  Key greatest = 0;
  Key quiet_nan = 0;  ///< The bits that every NaN in a result has.

  explicit KeyCodec(const DType element_type) : type(element_type), size(size_of(element_type)) {
    const Unsigned<Key> sign = Unsigned<Key>{1} << (8 * size - 1);
    if (is_floating(type)) {
      const FloatFormat format(type);
      scale = ~Unsigned<Key>{0};
      offset = Unsigned<Key>{0} - sign;
      greatest = static_cast<Key>(format.infinity);
      least = -greatest;
      quiet_nan = static_cast<Key>(format.quiet_nan);
    } else {
      const bool is_unsigned = type == DType::u8 || type == DType::u16;
      offset = is_unsigned ? 2 * sign : 0;
      greatest = static_cast<Key>((is_unsigned ? offset : sign) - 1);
      least = is_unsigned ? 0 : -greatest - 1;
    }
  }

  /// A NaN gets some key for which `is_nan` holds, not always `missing_key`.
  KOGRAD_FUNCTION Key encode(const Key word) const {
    return word < 0 ? static_cast<Key>(static_cast<Unsigned<Key>>(word) * scale + offset) : word;
  }

  /// The map is its own inverse, on the bits that an element stores.
  KOGRAD_FUNCTION Key decode(const Key key) const { return encode(key); }

  KOGRAD_FUNCTION bool is_nan(const Key key) const {
    return distance(least, key) > distance(least, greatest);
  }

  KOGRAD_FUNCTION bool is_infinite(const Key key) const {
    return is_floating(type) && (key == least || key == greatest);
  }

  /// The key of an element, or `missing_key` for a NaN.
  KOGRAD_FUNCTION Key load(const void* data, const std::int64_t element) const {
    const Key key = encode(load_word<Key>(data, element, size));
    return is_nan(key) ? missing_key<Key>() : key;
  }

  /// The key of the exact (a + b) / 2, rounded once, or for integers truncated toward zero. The
  /// mean of -inf and +inf is `missing_key`.
  KOGRAD_FUNCTION Key middle(const Key a, const Key b) const {
    if (a == b) {
      return a;
    }
    if (!is_floating(type)) {
      const Key floor = (a & b) + ((a ^ b) >> 1);
      return floor + (floor < 0 ? (a ^ b) & 1 : 0);
    }
    const Real<Key> low = to_real(decode(a), type);
    const Real<Key> high = to_real(decode(b), type);
    // Halving first would round subnormals twice; summing first may overflow.
    const Real<Key> sum = low + high;
    const bool is_finite = sum * 0 == 0;
    const Real<Key> mean = is_finite ? sum / 2 : low / 2 + high / 2;
    const Key key = encode(from_real<Key>(mean, type));
    return is_nan(key) ? missing_key<Key>() : key;
  }

  /// The key of `a + weight * (b - a)`. It lies from `a` to `b`, and has the same bits on every
  /// backend. Between -inf and +inf it is `missing_key`.
  /// \pre is_floating(type), a <= b, 0 < weight < 1
  KOGRAD_FUNCTION Key between(const Key a, const Key b, const double weight) const {
    const double value = lerp(to_real(decode(a), type), to_real(decode(b), type), weight);
    const Key key = encode(from_real<Key>(static_cast<Real<Key>>(value), type));
    return is_nan(key) ? missing_key<Key>() : key;
  }

  /// A key from `low` to `high` whose value lies about `fraction` of the way between their values.
  /// It serves only to choose pivots. Floating keys grow like the logarithm of the value, so
  /// interpolating the keys themselves would give poor pivots around 0.
  /// \pre low <= high
  KOGRAD_FUNCTION Key interpolate(const Key low, const Key high, const float fraction) const {
    if (!is_floating(type)) {
      // Half the distance is scaled, because the float nearest to the whole distance may be too
      // large to convert back.
      const Unsigned<Key> half = distance(low, high) / 2;
      const auto steps = static_cast<Unsigned<Key>>(static_cast<float>(half) * fraction);
      return step_up(low, min(steps, half) * 2);
    }
    const Real<Key> value = to_linear(low, 0) * (1 - fraction) + to_linear(high, 0) * fraction;
    return clamp(from_linear(value, 0), low, high);
  }

  /// A finite number that is linear in the value of a key, also for choosing pivots. Integers are
  /// measured from `origin`, so that those near it stay distinct.
  KOGRAD_FUNCTION Real<Key> to_linear(const Key key, const Key origin) const {
    if (!is_floating(type)) {
      return static_cast<Real<Key>>(static_cast<Key>(distance(origin, key)));
    }
    const Key finite = clamp<Key>(key, least + 1, greatest - 1);
    const auto magnitude = bit_cast<Real<Key>>((finite < 0 ? -finite : finite) << linear_shift());
    return finite < 0 ? -magnitude : magnitude;
  }

  /// The approximate inverse of `to_linear`. The result need not be the key of a value.
  KOGRAD_FUNCTION Key from_linear(const Real<Key> value, const Key origin) const {
    if (!is_floating(type)) {
      constexpr auto limit = static_cast<Real<Key>>(Key{1} << (8 * sizeof(Key) - 2)) * 1.999F;
      return step_up(origin, static_cast<Key>(clamp<Real<Key>>(value, -limit, limit)));
    }
    const Key magnitude = (bit_cast<Key>(value) & missing_key<Key>()) >> linear_shift();
    return value < 0 ? -magnitude : magnitude;
  }

 private:
  /// Shifted by this, the bits of a 16-bit float read as a float that is proportional to its value.
  KOGRAD_FUNCTION int linear_shift() const {
    return sizeof(Key) == 8 || size == 4 ? 0 : (type == DType::f16 ? 13 : 16);
  }
};

/// The bytes in the key of an element of `type`.
constexpr int key_size(const DType type) { return size_of(type) == 8 ? 8 : 4; }

/// Calls `visit(Key())` with the key type for elements of `type`. A key type that no type in
/// KOGRAD_TYPES needs is not compiled; the front end refuses such elements.
template <class Visit>
void with_key_type([[maybe_unused]] const DType type, const Visit& visit) {
  constexpr int wide = (1 << static_cast<int>(DType::f64)) | (1 << static_cast<int>(DType::i64));
  constexpr int ordered = (2 << static_cast<int>(DType::i64)) - 1;
  if constexpr ((KOGRAD_TYPE_MASK & wide) != 0) {
    if (size_of(type) == 8) {
      visit(std::int64_t{0});
    }
  }
  if constexpr ((KOGRAD_TYPE_MASK & ordered & ~wide) != 0) {
    if (size_of(type) != 8) {
      visit(std::int32_t{0});
    }
  }
}

}  // namespace kograd::impl::select
