/// \file
/// Element types as run-time values.
#pragma once

#include <kograd/half.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace kograd::impl {

/// The order is that of the bits of KOGRAD_TYPE_MASK, and of the list in cmake/Narrowing.cmake.
// clang-format off
enum class DType : std::uint8_t {
  f16, bf16, f32, f64, i8, u8, i16, u16, i32, i64, c64, c128, boolean, unsupported
};
// clang-format on

/// The type of the two components of a complex number, or void.
template <class T, class = void>
struct ComponentOf {
  using type = void;
};

template <class T>
struct ComponentOf<T, std::void_t<typename T::value_type, decltype(std::declval<T>().imag())>> {
  using type = std::conditional_t<sizeof(T) == 2 * sizeof(typename T::value_type),
                                  typename T::value_type, void>;
};

/// Matches by kind and size, so that `long` and `long long` are both i64, and `std::complex`
/// is as good as `Kokkos::complex`.
template <class Element>
constexpr DType dtype_of() {
  using T = std::remove_cv_t<Element>;
  constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
  constexpr bool is_signed = is_integer && std::is_signed_v<T>;
  if (std::is_same_v<T, float16>) {
    return DType::f16;
  }
  if (std::is_same_v<T, bfloat16>) {
    return DType::bf16;
  }
  if (std::is_same_v<T, float>) {
    return DType::f32;
  }
  if (std::is_same_v<T, double>) {
    return DType::f64;
  }
  if (std::is_same_v<typename ComponentOf<T>::type, float>) {
    return DType::c64;
  }
  if (std::is_same_v<typename ComponentOf<T>::type, double>) {
    return DType::c128;
  }
  if (std::is_same_v<T, bool>) {
    return DType::boolean;
  }
  if (is_integer && sizeof(T) == 1) {
    return is_signed ? DType::i8 : DType::u8;
  }
  if (is_integer && sizeof(T) == 2) {
    return is_signed ? DType::i16 : DType::u16;
  }
  if (is_signed && sizeof(T) == 4) {
    return DType::i32;
  }
  return is_signed && sizeof(T) == 8 ? DType::i64 : DType::unsupported;
}

/// Floating and not complex.
KOGRAD_FUNCTION constexpr bool is_floating(const DType type) { return type <= DType::f64; }

/// Floating or an integer.
KOGRAD_FUNCTION constexpr bool is_ordered(const DType type) { return type <= DType::i64; }

KOGRAD_FUNCTION constexpr bool is_complex(const DType type) {
  return type == DType::c64 || type == DType::c128;
}

/// The type of the two parts of a complex element; any other type itself.
KOGRAD_FUNCTION constexpr DType component_of(const DType type) {
  if (is_complex(type)) {
    return type == DType::c64 ? DType::f32 : DType::f64;
  }
  return type;
}

/// Bytes in one element.
KOGRAD_FUNCTION constexpr int size_of(const DType type) {
  if (type == DType::c128) {
    return 16;
  }
  if (type == DType::f64 || type == DType::i64 || type == DType::c64) {
    return 8;
  }
  if (type == DType::f32 || type == DType::i32) {
    return 4;
  }
  return type == DType::i8 || type == DType::u8 || type == DType::boolean ? 1 : 2;
}

}  // namespace kograd::impl
