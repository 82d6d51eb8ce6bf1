#include "support/reference/number.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace kograd::test {
namespace {

bool is_inexact(const DType type) { return is_floating(component_of(type)); }

/// The 16-bit types compute in float.
bool computes_in_double(const DType type) { return component_of(type) == DType::f64; }

bool is_small_and_whole(const double value) {
  return std::abs(value) < 0x1p53 && static_cast<double>(static_cast<std::int64_t>(value)) == value;
}

std::int64_t wrap(const Word word) { return static_cast<std::int64_t>(word); }

}  // namespace

Number zero_of(const DType type) {
  Number number;
  number.type = type;
  return number;
}

Number number_at(const Array& array, const std::int64_t element) {
  Number number = zero_of(array.type);
  if (!is_inexact(array.type)) {
    number.integer = to_integer(array.type, array.words[element]);
    return number;
  }
  const DType component = component_of(array.type);
  const bool has_imag = is_complex(array.type);
  const double real = to_double(component, array.words[has_imag ? 2 * element : element]);
  const double imag = has_imag ? to_double(component, array.words[2 * element + 1]) : 0;
  number.real = real;
  number.imag = imag;
  number.magnitude = has_imag ? std::hypot(real, imag) : std::abs(real);
  number.is_whole = is_small_and_whole(real) && is_small_and_whole(imag);
  return number;
}

Number operator+(const Number& a, const Number& b) {
  return {a.real + b.real,
          a.imag + b.imag,
          a.magnitude + b.magnitude,
          wrap(static_cast<Word>(a.integer) + static_cast<Word>(b.integer)),
          std::max(a.roundings, b.roundings) + 1,
          a.type,
          a.is_whole && b.is_whole};
}

Number operator*(const Number& a, const Number& b) {
  // A complex product errs by sqrt(5) / 2 epsilons of its modulus.
  const bool has_imag = is_complex(a.type);
  return {has_imag ? a.real * b.real - a.imag * b.imag : a.real * b.real,
          has_imag ? a.real * b.imag + a.imag * b.real : 0,
          a.magnitude * b.magnitude,
          wrap(static_cast<Word>(a.integer) * static_cast<Word>(b.integer)),
          a.roundings + b.roundings + (has_imag ? 2 : 1),
          a.type,
          a.is_whole && b.is_whole};
}

Number conj(Number a) {
  a.imag = -a.imag;
  return a;
}

Number operator/(Number a, const std::int64_t count) {
  const bool is_exact = error_bound(a) == 0;
  const auto divisor = static_cast<double>(count);
  for (long double* part : {&a.real, &a.imag}) {
    const double quotient = static_cast<double>(*part) / divisor;
    const double rounded = computes_in_double(a.type) ? quotient : static_cast<float>(quotient);
    *part = is_exact ? rounded : *part / divisor;
  }
  a.magnitude /= divisor;
  a.integer /= count;
  a.roundings = is_exact ? 0 : a.roundings + 1;
  a.is_whole = false;
  return a;
}

long double error_bound(const Number& number) {
  const bool is_double = computes_in_double(number.type);
  const bool is_exact = number.is_whole && number.magnitude < (is_double ? 0x1p53 : 0x1p24);
  if (is_exact || number.roundings == 0) {
    return 0;
  }
  const long double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON;
  const long double least_normal = is_double ? DBL_MIN : FLT_MIN;
  return static_cast<long double>(number.roundings + 1) * epsilon *
         (number.magnitude + least_normal);
}

Expectation::Expectation(Array array)
    : least_(std::move(array)), greatest_(least_.words.size()), is_range_(least_.words.size()) {}

void Expectation::copy(const std::int64_t element, const Array& source,
                       const std::int64_t source_element) {
  const int parts = words_per_element(least_.type);
  for (int part = 0; part < parts; ++part) {
    least_.words[parts * element + part] = source.words[parts * source_element + part];
    is_range_[parts * element + part] = 0;
  }
}

void Expectation::set(const std::int64_t element, const Number& number) {
  const DType type = component_of(least_.type);
  if (!is_floating(type)) {
    const auto bits = static_cast<Word>(number.integer);
    least_.words[element] = type == DType::boolean ? Word{bits != 0} : truncate(type, bits);
    return;
  }
  const int parts = words_per_element(least_.type);
  const long double bound = error_bound(number);
  for (int part = 0; part < parts; ++part) {
    const long double value = part == 0 ? number.real : number.imag;
    const std::size_t position = parts * element + part;
    // One infinite part of a complex number leaves no bound on the other.
    const long double margin = std::isfinite(value) ? (std::isnan(bound) ? HUGE_VALL : bound) : 0;
    least_.words[position] = from_double(type, static_cast<double>(value - margin));
    greatest_[position] = from_double(type, static_cast<double>(value + margin));
    is_range_[position] = 1;
  }
}

bool Expectation::allows(const std::size_t position, const Word word) const {
  const Word least = least_.words[position];
  if (word == least || is_range_[position] == 0) {
    return word == least;
  }
  const DType type = component_of(least_.type);
  if (is_nan(type, word) || is_nan(type, least)) {
    return equivalent(type, word, least);
  }
  const std::int64_t place = ordinal(type, word);
  return ordinal(type, least) <= place && place <= ordinal(type, greatest_[position]);
}

std::string Expectation::describe(const std::size_t position) const {
  const DType type = component_of(least_.type);
  const std::string least = test::describe(type, least_.words[position]);
  const bool is_wide = is_range_[position] != 0 && greatest_[position] != least_.words[position];
  return is_wide ? least + " to " + test::describe(type, greatest_[position]) : least;
}

}  // namespace kograd::test
