/// \file
/// Plain arithmetic on elements of every type, which also bounds the error of any other grouping.
#pragma once

#include "support/reference/array.hpp"

#include <cstdint>
#include <vector>

namespace kograd::test {

/// An element, or a result of arithmetic on elements of one type. Start from `number_at`, and fold
/// in order: the number of roundings then bounds that of every grouping of the same terms.
struct Number {
  long double real = 0;
  long double imag = 0;
  double magnitude = 0;      ///< What the same arithmetic gives on absolute values.
  std::int64_t integer = 0;  ///< In place of the three above: the value modulo 2^64.
  std::int64_t roundings = 0;
  DType type = DType::f32;
  bool is_whole = true;  ///< Made of whole numbers by sums and products alone.
};

Number number_at(const Array& array, std::int64_t element);
Number zero_of(DType type);

Number operator+(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number conj(Number a);

/// Integers are truncated toward zero. The quotient of an exact number is rounded as IEEE has it.
Number operator/(Number a, std::int64_t count);

/// How far a result may be from the number. It is 0 for integers and for whole numbers so small
/// that every grouping is exact. Overflow, and underflow in a factor, are not allowed for.
long double error_bound(const Number& number);

/// What an output may hold: for each word either its very bits, or a range of values.
class Expectation {
 public:
  /// The bits of `array`.
  explicit Expectation(Array array);

  /// The bits of an element of `source`.
  void copy(std::int64_t element, const Array& source, std::int64_t source_element);

  /// Anything within the error bound, rounded to the type; for a zero either sign, and for a NaN
  /// any NaN. A bool is true unless the number is 0.
  void set(std::int64_t element, const Number& number);

  /// The least that each word may be, with the type and shape of the output.
  const Array& least() const { return least_; }

  bool allows(std::size_t position, Word word) const;
  std::string describe(std::size_t position) const;

 private:
  Array least_;
  std::vector<Word> greatest_;
  std::vector<std::uint8_t> is_range_;
};

}  // namespace kograd::test
