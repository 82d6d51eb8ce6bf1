/// \file
/// The types in which the Kronecker kernels store, multiply and add. These kernels do little but
/// load and store, so they are compiled for each element type. Sums and products of integers wrap,
/// so a signed type shares its format with the unsigned one.
#pragma once

#include "primitives/fast_half.hpp"
#include "primitives/number.hpp"

#include <cstdint>
#include <type_traits>

namespace kograd::impl::kron {

template <class To, class From>
KOGRAD_FUNCTION To convert(const From from) {
  if constexpr (is_complex_number<To>) {
    using Component = decltype(To::re);
    return {static_cast<Component>(from.re), static_cast<Component>(from.im)};
  } else if constexpr (std::is_same_v<From, float16>) {
    return widen_half(from);
  } else if constexpr (std::is_same_v<To, float16>) {
    return narrow_to_half(from);
  } else {
    return static_cast<To>(from);
  }
}

template <class ElementType, class NumberType = ElementType, class TotalType = NumberType>
struct Format {
  using Element = ElementType;
  using Number = NumberType;  ///< The type of products and of short sums.
  using Total = TotalType;    ///< The type in which partial sums are added up.

  /// The type in which partial sums are stored.
  using Partial = std::conditional_t<std::is_integral_v<Number>, Element, Number>;

  using Cell = Stored<Element>;
  using Component =
      std::conditional_t<is_complex_number<Number>,
                         std::conditional_t<sizeof(Number) == 8, float, double>, Number>;

  static constexpr bool is_half = std::is_floating_point_v<Number> && sizeof(Element) == 2;

  KOGRAD_FUNCTION static Number widen(const Element element) { return convert<Number>(element); }
  KOGRAD_FUNCTION static Element narrow(const Number number) { return convert<Element>(number); }

  KOGRAD_FUNCTION static Element product(const Element a, const Element b) {
    return narrow(times(widen(a), widen(b)));
  }
};

/// Calls `visit(format)` with the Format of `type`. Formats that KOGRAD_TYPES does not need are not
/// compiled.
template <class Visit>
void with_format(const DType type, const Visit& visit) {
  const auto offer = [&](auto format, auto... types) {
    if constexpr (compiles_any_of(decltype(types)::value...)) {
      if (((type == decltype(types)::value) || ...)) {
        visit(format);
      }
    }
  };
  using T = DType;
  using std::integral_constant;
  offer(Format<float16, float, double>(), integral_constant<T, T::f16>());
  offer(Format<bfloat16, float, double>(), integral_constant<T, T::bf16>());
  offer(Format<float, float, double>(), integral_constant<T, T::f32>());
  offer(Format<double>(), integral_constant<T, T::f64>());
  offer(Format<std::uint8_t, std::uint32_t>(), integral_constant<T, T::i8>(),
        integral_constant<T, T::u8>());
  offer(Format<std::uint16_t, std::uint32_t>(), integral_constant<T, T::i16>(),
        integral_constant<T, T::u16>());
  offer(Format<std::uint32_t>(), integral_constant<T, T::i32>());
  offer(Format<std::uint64_t>(), integral_constant<T, T::i64>());
  offer(Format<Complex<float>, Complex<float>, Complex<double>>(), integral_constant<T, T::c64>());
  offer(Format<Complex<double>>(), integral_constant<T, T::c128>());
}

/// `sizeof(Number)` and `sizeof(Partial)` of a type's Format, for code that is not a template.
constexpr int number_size(const DType type) { return size_of(type) < 4 ? 4 : size_of(type); }
constexpr int partial_size(const DType type) {
  return is_floating(type) ? number_size(type) : size_of(type);
}

}  // namespace kograd::impl::kron
