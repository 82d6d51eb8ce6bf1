/// \file
/// Converts a host number to the element type of a call.
#include "core/error.hpp"

#include <kograd/impl/base/bit_cast.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <sstream>
#include <type_traits>

namespace kograd::impl {
namespace {

/// Rounds to odd, after which rounding to a 16-bit type is that of `number` itself.
template <class Number>
float to_odd_float(const Number number) {
  if constexpr (std::is_integral_v<Number>) {
    // Past 2^53, one bit stands for the 11 that a double may lack.
    constexpr Number last_bits = 0x7ff;
    const bool is_exact =
        std::abs(static_cast<double>(number)) < 0x1p53 || (number & last_bits) == 0;
    return to_odd_float(static_cast<double>(is_exact ? number : (number & ~last_bits) | 0x800));
  } else {
    const auto nearest = static_cast<float>(number);
    if (nearest == number || !std::isfinite(nearest) || bit_cast<std::uint32_t>(nearest) % 2 == 1) {
      return nearest;
    }
    constexpr float infinity = std::numeric_limits<float>::infinity();
    return std::nextafter(nearest, number > nearest ? infinity : -infinity);
  }
}

template <class Half>
HostScalar to_half(const GivenNumber& number) {
  return scalar_of(Half(number.visit([](const auto given) { return to_odd_float(given); })));
}

template <class Integer>
HostScalar to_integer(const char* op, const GivenNumber& number) {
  using Limits = std::numeric_limits<Integer>;
  const std::optional<std::int64_t> whole = number.truncated();
  if (!whole || *whole < Limits::min() || *whole > Limits::max()) {
    std::ostringstream cause;
    cause.precision(std::numeric_limits<std::uint64_t>::digits10 + 1);
    number.visit([&](const auto given) { cause << "value is " << given; });
    cause << ", but the elements are integers from " << +Limits::min() << " to " << +Limits::max();
    refuse(op, cause.str());
  }
  return scalar_of(static_cast<Integer>(*whole));
}

template <class Component>
HostScalar to_components(const GivenNumber& real, const GivenNumber& imag) {
  const Component components[] = {real.rounded_to<Component>(), imag.rounded_to<Component>()};
  return scalar_of(components);
}

}  // namespace

HostScalar convert_scalar(const char* op, const DType type, const GivenNumber& real,
                          const GivenNumber& imag) {
  switch (component_of(type)) {
    case DType::f16:
      return to_half<float16>(real);
    case DType::bf16:
      return to_half<bfloat16>(real);
    case DType::f32:
      return to_components<float>(real, imag);
    case DType::f64:
      return to_components<double>(real, imag);
    case DType::i8:
      return to_integer<std::int8_t>(op, real);
    case DType::u8:
      return to_integer<std::uint8_t>(op, real);
    case DType::i16:
      return to_integer<std::int16_t>(op, real);
    case DType::u16:
      return to_integer<std::uint16_t>(op, real);
    case DType::i32:
      return to_integer<std::int32_t>(op, real);
    case DType::i64:
      return to_integer<std::int64_t>(op, real);
    default:
      return scalar_of(real != 0);
  }
}

}  // namespace kograd::impl
