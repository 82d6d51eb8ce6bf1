/// \file
/// Elements as numbers. Arithmetic kernels are compiled for five: `float` (16-bit floats too),
/// `double`, `std::int64_t` (all integers, and bool) and the two Complex. A narrower element widens
/// exactly when it is loaded, and gets its own bits back if it is stored unchanged.
#pragma once

#include "primitives/element.hpp"

#include <kograd/config.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

/// Aligned as its components, and with no repair of infinities in a product.
template <class Component>
struct __attribute__((may_alias)) Complex {
  Component re;
  Component im;
};

template <class Number>
inline constexpr bool is_complex_number = false;
template <class Component>
inline constexpr bool is_complex_number<Complex<Component>> = true;

/// Integers wrap.
template <class Number>
KOGRAD_FUNCTION Number plus(const Number a, const Number b) {
  if constexpr (is_complex_number<Number>) {
    return {a.re + b.re, a.im + b.im};
  } else if constexpr (std::is_integral_v<Number>) {
    return static_cast<Number>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return a + b;
  }
}

/// Integers wrap.
template <class Number>
KOGRAD_FUNCTION Number times(const Number a, const Number b) {
  if constexpr (is_complex_number<Number>) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  } else if constexpr (std::is_integral_v<Number>) {
    return static_cast<Number>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

template <class Number>
KOGRAD_FUNCTION Number conjugate(Number a) {
  if constexpr (is_complex_number<Number>) {
    a.im = -a.im;
  }
  return a;
}

template <class Number>
KOGRAD_FUNCTION bool is_zero(const Number a) {
  if constexpr (is_complex_number<Number>) {
    return a.re == 0 && a.im == 0;
  } else {
    return a == 0;
  }
}

template <class Real>
KOGRAD_FUNCTION bool is_nan(const Real real) {
  return real != real;  // NOLINT(misc-redundant-expression): device code has no std::isnan
}

/// Whether elements of `type` are Numbers as they lie in memory.
template <class Number>
KOGRAD_FUNCTION constexpr bool is_stored_as(const DType type) {
  return is_complex_number<Number> || size_of(type) == static_cast<int>(sizeof(Number));
}

/// Between `float` and `double`. A signalling NaN stays one, where a cast would make it quiet.
template <class To, class From>
KOGRAD_FUNCTION To convert_keeping_nan(const From real) {
  if constexpr (sizeof(To) > sizeof(From)) {
    if (is_nan(real)) {
      const std::uint64_t bits = bit_cast<std::uint32_t>(real);
      return bit_cast<To>(((bits >> 31) << 63) | (std::uint64_t{7} << 60) | (bits << 33 >> 4));
    }
  } else if constexpr (sizeof(To) < sizeof(From)) {
    const auto bits = bit_cast<std::uint64_t>(real);
    if (is_nan(real) && bits << 12 >> 41 != 0) {
      return bit_cast<To>(static_cast<std::uint32_t>(((bits >> 63) << 31) | (bits << 4 >> 33)));
    }
  }
  return static_cast<To>(real);
}

/// From the sign-extended bits of an element that is narrower than Number, and not complex.
template <class Number>
KOGRAD_FUNCTION Number widen(const std::int32_t word, const DType type) {
  if constexpr (std::is_integral_v<Number>) {
    return word & (type == DType::u8 ? 0xff : (type == DType::u16 ? 0xffff : -1));
  } else {
    return convert_keeping_nan<Number>(to_real(word, type));
  }
}

/// The inverse of `widen`. Floats round to nearest-even, integers wrap, and a bool is true unless
/// zero.
template <class Number>
KOGRAD_FUNCTION std::int32_t narrow(const Number number, const DType type) {
  if constexpr (std::is_integral_v<Number>) {
    return static_cast<std::int32_t>(type == DType::boolean ? Number{number != 0} : number);
  } else {
    const auto real = convert_keeping_nan<float>(number);
    // A NaN keeps its payload, where the 16-bit types would make it quiet.
    const auto bits = bit_cast<std::uint32_t>(real);
    if (is_nan(real) && type != DType::f32) {
      const std::uint32_t half = ((bits >> 16) & 0xfc00U) | ((bits >> 13) & 0x3ffU);
      return static_cast<std::int32_t>(type == DType::f16 ? half : bits >> 16);
    }
    return from_real<std::int32_t>(real, type);
  }
}

template <class Number>
struct __attribute__((may_alias)) Stored {
  Number number;
};

template <class Number>
KOGRAD_FUNCTION Number load_number(const void* data, const std::int64_t offset, const DType type) {
  if constexpr (!is_complex_number<Number>) {
    if (!is_stored_as<Number>(type)) {
      return widen<Number>(load_word<std::int32_t>(data, offset, size_of(type)), type);
    }
  }
  return static_cast<const Stored<Number>*>(data)[offset].number;
}

template <class Number>
KOGRAD_FUNCTION void store_number(void* data, const std::int64_t offset, const DType type,
                                  const Number number) {
  if constexpr (!is_complex_number<Number>) {
    if (!is_stored_as<Number>(type)) {
      store_word(data, offset, size_of(type), narrow(number, type));
      return;
    }
  }
  static_cast<Stored<Number>*>(data)[offset].number = number;
}

/// Whether KOGRAD_TYPES lists one of the types.
template <class... Types>
constexpr bool compiles_any_of(const Types... types) {
  return (KOGRAD_TYPE_MASK & ((1 << static_cast<int>(types)) | ...)) != 0;
}

/// Calls `visit(Number())` with the number in which `type` computes. Numbers that KOGRAD_TYPES does
/// not need are not compiled; the front end refuses their types.
template <class Visit>
void with_number(const DType type, const Visit& visit) {
  using T = DType;
  if (type == T::c128) {
    if constexpr (compiles_any_of(T::c128)) {
      visit(Complex<double>());
    }
  } else if (type == T::c64) {
    if constexpr (compiles_any_of(T::c64)) {
      visit(Complex<float>());
    }
  } else if (type == T::f64) {
    if constexpr (compiles_any_of(T::f64, T::c128)) {
      visit(0.0);
    }
  } else if (is_floating(type)) {
    if constexpr (compiles_any_of(T::f16, T::bf16, T::f32, T::c64)) {
      visit(0.0F);
    }
  } else if constexpr (compiles_any_of(T::i8, T::u8, T::i16, T::u16, T::i32, T::i64, T::boolean)) {
    visit(std::int64_t{0});
  }
}

}  // namespace kograd::impl
