/// \file
/// Keys: signed integers that order as the elements do. Selection sees nothing else, so it is
/// compiled once for int32 keys (types of up to 4 bytes) and once for int64 keys.
#pragma once

#include "primitives/element.hpp"
#include "primitives/scalar.hpp"

#include <kograd/config.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

template <class Key>
using Unsigned = std::make_unsigned_t<Key>;

/// The greatest key. NaNs and padding get it, so that they sort last. No floating value has it;
/// the greatest int32 or int64 does, which is harmless, as ranks stay below the count of values.
template <class Key>
KOGRAD_FUNCTION constexpr Key missing_key() {
  return static_cast<Key>(~Unsigned<Key>{0} >> 1);
}

template <class Key>
KOGRAD_FUNCTION constexpr Key least_key() {
  return -missing_key<Key>() - 1;
}

/// `high - low`, wrapped. So `distance(low, key) <= distance(low, high)` tests a range.
template <class Key>
KOGRAD_FUNCTION Unsigned<Key> distance(const Key low, const Key high) {
  return static_cast<Unsigned<Key>>(high) - static_cast<Unsigned<Key>>(low);
}

/// `key + steps`, wrapped.
template <class Key>
KOGRAD_FUNCTION Key step_up(const Key key, const Unsigned<Key> steps) {
  return static_cast<Key>(static_cast<Unsigned<Key>>(key) + steps);
}

/// `low + weight * (high - low)`, taken from the nearer end and without overflow. An infinite end
/// gives itself, and two opposite ones NaN. \pre low <= high, 0 < weight < 1
KOGRAD_FUNCTION double blend(const double low, const double high, const double weight) {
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

/// `blend` of integers, with its bits where doubles hold them. The ends are not rounded first, so
/// the result never passes their mean or falls as `weight` rises. \pre As there, and weight != 0.5
template <class Key>
KOGRAD_FUNCTION double blend_integers(const Key low, const Key high, const double weight) {
  if constexpr (sizeof(Key) < 8) {
    return blend(low, high, weight);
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

/// Converts between the words of primitives/element.hpp and keys, with no branch on the type.
///
/// A word that is not negative is its own key. A negative one maps to `word * scale + offset`:
/// minus its magnitude for floating types, which joins -0 and +0; itself for signed integers; its
/// value for unsigned ones. The key of an integer is thus the integer.
template <class Key>
struct KeyCodec {
  DType type;
  int size;  ///< Bytes in an element.
  Unsigned<Key> scale = 1;
  Unsigned<Key> offset = 0;
  /// The keys of values: those of -inf and +inf, or the limits of an integer. NaNs map outside.
  Key least = 0;
  Key greatest = 0;
  Key quiet_nan = 0;  ///< The word of the one NaN that results hold.

  explicit KeyCodec(const DType element_type) : type(element_type), size(size_of(element_type)) {
    const Unsigned<Key> sign = Unsigned<Key>{1} << (8 * size - 1);
    if (is_floating(type)) {
      const int fraction_bits =
          type == DType::bf16 ? 7 : (type == DType::f16 ? 10 : (type == DType::f32 ? 23 : 52));
      scale = ~Unsigned<Key>{0};
      offset = Unsigned<Key>{0} - sign;
      greatest = static_cast<Key>(sign - (Unsigned<Key>{1} << fraction_bits));
      least = -greatest;
      quiet_nan = greatest | (Key{1} << (fraction_bits - 1));
    } else {
      const bool is_unsigned = type == DType::u8 || type == DType::u16;
      offset = is_unsigned ? 2 * sign : 0;
      greatest = static_cast<Key>((is_unsigned ? offset : sign) - 1);
      least = is_unsigned ? 0 : -greatest - 1;
    }
  }

  /// For a NaN, some key of which `is_nan` holds.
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

  /// The key of the exact (a + b) / 2, rounded once or truncated toward zero. That of -inf and
  /// +inf is `missing_key`.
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

  /// The key of `a + weight * (b - a)`, from `a` to `b` and with the same bits on every backend.
  /// Between -inf and +inf it is `missing_key`. \pre is_floating(type), a <= b, 0 < weight < 1
  KOGRAD_FUNCTION Key between(const Key a, const Key b, const double weight) const {
    const double value = blend(to_real(decode(a), type), to_real(decode(b), type), weight);
    const Key key = encode(from_real<Key>(static_cast<Real<Key>>(value), type));
    return is_nan(key) ? missing_key<Key>() : key;
  }

  /// A key from `low` to `high`, whose value lies about `fraction` of the way between theirs. It
  /// only guides a search: keys are logarithmic, so interpolating them would aim badly around 0.
  /// \pre low <= high
  KOGRAD_FUNCTION Key interpolate(const Key low, const Key high, const float fraction) const {
    if (!is_floating(type)) {
      // In halves, as the float nearest to a whole distance may not convert back.
      const Unsigned<Key> half = distance(low, high) / 2;
      const auto steps = static_cast<Unsigned<Key>>(static_cast<float>(half) * fraction);
      return step_up(low, min(steps, half) * 2);
    }
    const Real<Key> value = gauge(low, 0) * (1 - fraction) + gauge(high, 0) * fraction;
    return clamp(from_gauge(value, 0), low, high);
  }

  /// A finite number that grows in step with the value of a key, for the same purpose. Integers
  /// count from `origin`, which keeps those near it apart.
  KOGRAD_FUNCTION Real<Key> gauge(const Key key, const Key origin) const {
    if (!is_floating(type)) {
      return static_cast<Real<Key>>(static_cast<Key>(distance(origin, key)));
    }
    const Key finite = clamp<Key>(key, least + 1, greatest - 1);
    const auto magnitude = bit_cast<Real<Key>>((finite < 0 ? -finite : finite) << gauge_shift());
    return finite < 0 ? -magnitude : magnitude;
  }

  /// About the inverse. The result need not be the key of a value.
  KOGRAD_FUNCTION Key from_gauge(const Real<Key> value, const Key origin) const {
    if (!is_floating(type)) {
      constexpr auto limit = static_cast<Real<Key>>(Key{1} << (8 * sizeof(Key) - 2)) * 1.999F;
      return step_up(origin, static_cast<Key>(clamp<Real<Key>>(value, -limit, limit)));
    }
    const Key magnitude = (bit_cast<Key>(value) & missing_key<Key>()) >> gauge_shift();
    return value < 0 ? -magnitude : magnitude;
  }

 private:
  /// Moved to the place of a float's, the bits of a 16-bit type are proportional to its value.
  KOGRAD_FUNCTION int gauge_shift() const {
    return sizeof(Key) == 8 || size == 4 ? 0 : (type == DType::f16 ? 13 : 16);
  }
};

/// Calls `visit(Key())` with the key type of `type`. Widths that KOGRAD_TYPES leaves out are not
/// compiled; the front end refuses their types.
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

}  // namespace kograd::impl
