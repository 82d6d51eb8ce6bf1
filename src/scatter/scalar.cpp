/// \file
/// Converts a host number to the element type of a call.
#include "core/error.hpp"

#include <kograd/impl/bit_cast.hpp>
#include <kograd/impl/scatter_arguments.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>

namespace kograd::impl {
namespace {

/// Rounds to odd, after which rounding to a 16-bit type is that of `number` itself.
float to_odd_float(const long double number) {
  const auto nearest = static_cast<float>(number);
  if (nearest == number || !__builtin_isfinite(nearest) ||
      bit_cast<std::uint32_t>(nearest) % 2 == 1) {
    return nearest;
  }
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return std::nextafter(nearest, number > nearest ? infinity : -infinity);
}

template <class Integer>
HostScalar to_integer(const char* op, const long double number) {
  using Limits = std::numeric_limits<Integer>;
  const long double whole = std::trunc(number);
  if (!(whole >= Limits::min() && whole < std::ldexp(1.0L, Limits::digits))) {
    std::ostringstream cause;
    cause.precision(std::numeric_limits<std::uint64_t>::digits10 + 1);
    cause << "value is " << number << ", but the elements are integers from " << +Limits::min()
          << " to " << +Limits::max();
    refuse(op, cause.str());
  }
  return scalar_of(static_cast<Integer>(whole));
}

template <class Component>
HostScalar to_components(const long double real, const long double imag) {
  const Component components[] = {static_cast<Component>(real), static_cast<Component>(imag)};
  return scalar_of(components);
}

}  // namespace

HostScalar convert_scalar(const char* op, const DType type, const long double real,
                          const long double imag) {
  switch (component_of(type)) {
    case DType::f16:
      return scalar_of(float16(to_odd_float(real)));
    case DType::bf16:
      return scalar_of(bfloat16(to_odd_float(real)));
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
