/// \file
/// A real number as the caller gave it, before the library converts it to an element type.
#pragma once

#include <kograd/impl/base/dtype.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace kograd::impl {

template <class Number>
inline constexpr bool is_real_number = std::is_arithmetic_v<Number> ||
                                       is_floating(dtype_of<Number>());

/// Keeps every digit. An integer stays an integer, as `long double` has only the 53 bits of a
/// double on Apple silicon and with MSVC.
class GivenNumber {
 public:
  GivenNumber() = default;

  template <class Number, std::enable_if_t<is_real_number<Number>, int> = 0>
  GivenNumber(const Number number) {
    if constexpr (!std::is_integral_v<Number> || sizeof(Number) > sizeof(bits_)) {
      real_ = static_cast<long double>(number);
    } else {
      kind_ = std::is_signed_v<Number> ? Kind::signed_integer : Kind::unsigned_integer;
      bits_ = static_cast<std::uint64_t>(+number);
    }
  }

  /// Returns `function(number)`, for the number as an int64, a uint64 or a long double.
  template <class Function>
  auto visit(const Function& function) const {
    if (kind_ == Kind::signed_integer) {
      return function(static_cast<std::int64_t>(bits_));
    }
    return kind_ == Kind::unsigned_integer ? function(bits_) : function(real_);
  }

  /// Rounds once, to nearest.
  template <class Real>
  Real rounded_to() const {
    return visit([](const auto number) { return static_cast<Real>(number); });
  }

  /// For comparisons. It may round an integer past 2^53.
  operator long double() const { return rounded_to<long double>(); }

  /// Truncates toward zero. Gives nothing for NaN, and outside the range of int64.
  std::optional<std::int64_t> truncated() const {
    if (kind_ == Kind::real) {
      const long double whole = std::trunc(real_);
      const bool fits = -0x1p63 <= whole && whole < 0x1p63;
      return fits ? std::optional(static_cast<std::int64_t>(whole)) : std::nullopt;
    }
    const bool fits = kind_ == Kind::signed_integer || bits_ <= std::uint64_t{INT64_MAX};
    return fits ? std::optional(static_cast<std::int64_t>(bits_)) : std::nullopt;
  }

  /// The same, but gives nothing for a number with a fraction either.
  std::optional<std::int64_t> as_integer() const {
    return kind_ == Kind::real && real_ != std::trunc(real_) ? std::nullopt : truncated();
  }

 private:
  enum class Kind : std::uint8_t { real, signed_integer, unsigned_integer };

  long double real_ = 0;
  std::uint64_t bits_ = 0;
  Kind kind_ = Kind::real;
};

}  // namespace kograd::impl
