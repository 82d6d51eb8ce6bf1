#include "support/reference/element.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace kograd::test {
namespace {

struct Format {
  const char* name;
  int bits;
  int fraction_bits;  ///< 0 for integers.
  bool is_signed;

  bool is_floating() const { return fraction_bits != 0; }
  int bias() const { return (1 << (bits - fraction_bits - 2)) - 1; }
};

const Format& format_of(const DType type) {
  static constexpr Format formats[] = {
      {"f16", 16, 10, true}, {"bf16", 16, 7, true}, {"f32", 32, 23, true}, {"f64", 64, 52, true},
      {"i8", 8, 0, true},    {"u8", 8, 0, false},   {"i16", 16, 0, true},  {"u16", 16, 0, false},
      {"i32", 32, 0, true},  {"i64", 64, 0, true},  {"c64", 32, 23, true}, {"c128", 64, 52, true},
      {"bool", 8, 0, false}};
  return formats[static_cast<int>(type)];
}

Word magnitude_of(const DType type, const Word word) { return word & (sign_bit(type) - 1); }

template <class Float>
Word bits_of(const Float value) {
  std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t> bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class Float>
Float from_bits(const Word word) {
  Float value = 0;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

/// The bits of the nearest number of the format, counted in steps of its binade's spacing.
Word round_magnitude(const DType type, const double magnitude) {
  const Format& format = format_of(type);
  if (std::isinf(magnitude)) {
    return infinity(type);
  }
  const int least_exponent = 1 - format.bias();
  const int exponent = std::max(std::ilogb(magnitude), least_exponent);
  const double steps = std::nearbyint(std::ldexp(magnitude, format.fraction_bits - exponent));
  const Word binades = static_cast<Word>(exponent - least_exponent) << format.fraction_bits;
  return std::min(binades + static_cast<Word>(steps), infinity(type));
}

}  // namespace

const char* name(const DType type) { return format_of(type).name; }

Word sign_bit(const DType type) { return Word{1} << (format_of(type).bits - 1); }

Word truncate(const DType type, const Word bits) { return bits & (2 * sign_bit(type) - 1); }

Word infinity(const DType type) {
  return sign_bit(type) - (Word{1} << format_of(type).fraction_bits);
}

Word quiet_nan(const DType type) { return infinity(type) | (infinity(type) >> 1); }

Word highest(const DType type) {
  const Format& format = format_of(type);
  if (format.is_floating()) {
    return infinity(type) - 1;
  }
  if (type == DType::boolean) {
    return 1;
  }
  return format.is_signed ? sign_bit(type) - 1 : truncate(type, ~Word{0});
}

Word lowest(const DType type) {
  const Format& format = format_of(type);
  if (format.is_floating()) {
    return sign_bit(type) | highest(type);
  }
  return format.is_signed ? sign_bit(type) : 0;
}

bool is_nan(const DType type, const Word word) {
  return format_of(type).is_floating() && magnitude_of(type, word) > infinity(type);
}

std::int64_t to_integer(const DType type, const Word word) {
  const Word sign = format_of(type).is_signed ? sign_bit(type) : 0;
  return static_cast<std::int64_t>((word ^ sign) - sign);
}

double to_double(const DType type, const Word word) {
  const Format& format = format_of(type);
  if (!format.is_floating()) {
    return static_cast<double>(to_integer(type, word));
  }
  if (type == DType::f32 || type == DType::f64) {
    return type == DType::f32 ? from_bits<float>(word) : from_bits<double>(word);
  }
  const Word magnitude = magnitude_of(type, word);
  double value = magnitude == infinity(type) ? HUGE_VAL : std::nan("");
  if (magnitude < infinity(type)) {
    const int binade = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1) - 1;
    const Word steps = magnitude - (static_cast<Word>(binade) << format.fraction_bits);
    value =
        std::ldexp(static_cast<double>(steps), binade + 1 - format.bias() - format.fraction_bits);
  }
  return word == magnitude ? value : -value;
}

Word from_double(const DType type, const double value) {
  if (!format_of(type).is_floating()) {
    if (value >= to_double(type, highest(type))) {
      return highest(type);
    }
    return value <= to_double(type, lowest(type))
               ? lowest(type)
               : truncate(type, static_cast<Word>(std::llrint(value)));
  }
  if (std::isnan(value)) {
    return quiet_nan(type);
  }
  if (type == DType::f32 || type == DType::f64) {
    return type == DType::f32 ? bits_of(static_cast<float>(value)) : bits_of(value);
  }
  return (std::signbit(value) ? sign_bit(type) : 0) | round_magnitude(type, std::abs(value));
}

std::int64_t ordinal(const DType type, const Word word) {
  if (!format_of(type).is_floating()) {
    return to_integer(type, word);
  }
  const auto magnitude = static_cast<std::int64_t>(magnitude_of(type, word));
  return (word & sign_bit(type)) != 0 ? -magnitude : magnitude;
}

bool equivalent(const DType type, const Word a, const Word b) {
  return is_nan(type, a) ? is_nan(type, b) : ordinal(type, a) == ordinal(type, b);
}

Word mid(const DType type, const Word a, const Word b, const DType result_type) {
  if (!format_of(type).is_floating()) {
    const __int128_t sum = __int128_t{to_integer(type, a)} + to_integer(type, b);
    return result_type == type ? truncate(type, static_cast<Word>(sum / 2))
                               : from_double(result_type, static_cast<double>(sum) / 2);
  }
  // A double has more than twice the digits of the narrower types, so rounding a sum to it first
  // changes nothing.
  const double left = to_double(type, a);
  const double right = to_double(type, b);
  const double mean = std::isfinite(left + right) ? (left + right) / 2 : left / 2 + right / 2;
  const Word word = from_double(type, mean);
  return magnitude_of(type, word) == 0 ? 0 : word;
}

Word divide(const DType type, const Word word, const std::int64_t count) {
  if (!format_of(type).is_floating()) {
    return truncate(type, static_cast<Word>(to_integer(type, word) / count));
  }
  // The 16-bit types compute in float.
  const double quotient = to_double(type, word) / static_cast<double>(count);
  return from_double(type, type == DType::f64 ? quotient : static_cast<float>(quotient));
}

Word add(const DType type, const Word a, const Word b) {
  return format_of(type).is_floating() ? from_double(type, to_double(type, a) + to_double(type, b))
                                       : truncate(type, a + b);
}

std::string describe(const DType type, const Word word) {
  if (!format_of(type).is_floating()) {
    return std::to_string(to_integer(type, word));
  }
  std::ostringstream text;
  text << std::setprecision(type == DType::f64 ? 17 : 9) << to_double(type, word) << " (0x"
       << std::hex << word << ")";
  return text.str();
}

}  // namespace kograd::test
