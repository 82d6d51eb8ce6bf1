/// \file
/// Order-preserving keys: integers that compare as the elements do, with -0 equal to +0 and NaNs
/// last. This header needs no Kokkos, and its results survive -ffast-math.
#pragma once

#include <kograd/half.hpp>
#include <kograd/impl/base/bit_cast.hpp>
#include <kograd/impl/base/dtype.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

template <class T>
inline constexpr bool has_nan = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                                std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

/// The bit patterns of a floating type that every key codec needs.
struct FloatFormat {
  int fraction_bits;
  std::uint64_t sign;
  std::uint64_t infinity;
  std::uint64_t quiet_nan;  ///< The one NaN that results hold.

  /// \pre is_floating(type)
  constexpr explicit FloatFormat(const DType type)
      : fraction_bits(
            type == DType::bf16 ? 7 : (type == DType::f16 ? 10 : (type == DType::f32 ? 23 : 52))),
        sign(std::uint64_t{1} << (8 * size_of(type) - 1)),
        infinity(sign - (std::uint64_t{1} << fraction_bits)),
        quiet_nan(infinity | std::uint64_t{1} << (fraction_bits - 1)) {}
};

/// The codec for a type that is known at compile time. Its keys are unsigned, and it holds no
/// state, so it costs a kernel no registers. The library's own kernels are compiled once for many
/// types, and use its run-time counterpart, select::KeyCodec.
template <class T>
struct OrderedKey {
  using Key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

  /// The greatest key. Every NaN has it.
  static constexpr Key last = ~Key{0};

  KOGRAD_FUNCTION static Key key_of(const T value) {
    if constexpr (has_nan<T>) {
      const Key bits = bit_cast<Bits>(value);
      const Key magnitude = bits & (sign - 1);
      return magnitude > infinity ? last : (bits < sign ? zero + magnitude : zero - magnitude);
    } else {
      return static_cast<Key>(static_cast<Key>(+value) + zero);
    }
  }

  KOGRAD_FUNCTION static bool is_nan(const Key key) { return has_nan<T> && key == last; }

  KOGRAD_FUNCTION static T value_of(const Key key) {
    if constexpr (has_nan<T>) {
      const Key bits = key < zero ? sign | (zero - key) : key - zero;
      return bit_cast<T>(static_cast<Bits>(key == last ? Key{quiet_nan} : bits));
    } else {
      return static_cast<T>(key - zero);
    }
  }

  /// The key of the exact mean, rounded once or truncated toward zero. \pre low <= high
  KOGRAD_FUNCTION static Key mean(const Key low, const Key high) {
    if constexpr (has_nan<T>) {
      using Real = std::conditional_t<sizeof(T) == 8, double, float>;
      const Real a = value_of(low);
      const Real b = value_of(high);
      // Halving first would round subnormals twice; summing first may overflow.
      const Real sum = a + b;
      using Wide = OrderedKey<Real>;
      const bool overflows = !Wide::is_finite(sum) && Wide::is_finite(a) && Wide::is_finite(b);
      const Real half = overflows ? Wide::halved(a) + Wide::halved(b) : sum / 2;
      return low == high ? low : key_of(static_cast<T>(half));
    } else {
      const Key floor = low + (high - low) / 2;
      return floor + (std::is_signed_v<T> && floor < Key{1} << (8 * sizeof(Key) - 1)
                          ? (high - low) % 2
                          : 0);
    }
  }

  /// Lowers the exponent, because -ffast-math would turn `a / 2 + b / 2` into `(a + b) / 2`.
  /// \pre The half is a normal number.
  KOGRAD_FUNCTION static T halved(const T value) {
    return bit_cast<T>(bit_cast<Bits>(value) - (Bits{1} << fraction_bits));
  }

  KOGRAD_FUNCTION static bool is_finite(const T value) {
    return (bit_cast<Bits>(value) & infinity) != infinity;
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, Key>;

  static constexpr Key zero = std::is_unsigned_v<T> ? 0 : last / 2 + 1;  ///< The key of 0.

  // Integers do not use these.
  static constexpr FloatFormat format{has_nan<T> ? dtype_of<T>() : DType::f32};
  static constexpr int fraction_bits = format.fraction_bits;
  static constexpr auto sign = static_cast<Key>(format.sign);
  static constexpr auto infinity = static_cast<Key>(format.infinity);
  static constexpr auto quiet_nan = static_cast<Key>(format.quiet_nan);
};

}  // namespace kograd::impl
