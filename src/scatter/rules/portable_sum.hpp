/// \file
/// A floating sum whose bits depend only on the set of its terms.
#pragma once

#include "primitives/scalar.hpp"

#include <kograd/impl/base/bit_cast.hpp>

#include <cstdint>

namespace kograd::impl::scatter {

/// The range of `double` is cut into bins of 26 bits at fixed places, and a term into one digit for
/// each bin. The sum keeps exact integer totals for the highest bin that any term reaches and the
/// three below it, so it is associative and commutative. It holds at least 79 bits of the largest
/// term, and 2^37 terms.
class PortableSum {
 public:
  /// Uninitialised, as an element of scratch is; `PortableSum()` is the empty sum.
  PortableSum() = default;

  KOGRAD_FUNCTION explicit PortableSum(const double term) : totals_{}, top_(0), specials_(0) {
    const auto bits = bit_cast<std::uint64_t>(term);
    const bool is_negative = (bits >> 63) != 0;
    const int exponent = static_cast<int>(bits >> 52) & 0x7ff;
    std::uint64_t mantissa = bits & ((std::uint64_t{1} << 52) - 1);
    if (exponent == 0x7ff) {
      specials_ = mantissa != 0 ? not_a_number : (is_negative ? minus_infinity : plus_infinity);
      return;
    }
    mantissa |= exponent == 0 ? 0 : std::uint64_t{1} << 52;
    // 53 bits that start anywhere in a bin reach into the second bin above it, and no further.
    const int lowest_place = max(exponent - 1, 0);
    const int shift = lowest_place % bin_bits;
    top_ = lowest_place / bin_bits + 2;
    totals_[0] = static_cast<std::int64_t>(mantissa >> (2 * bin_bits - shift));
    totals_[1] = static_cast<std::int64_t>(mantissa >> (bin_bits - shift)) & digit_mask;
    totals_[2] = static_cast<std::int64_t>(mantissa << shift) & digit_mask;
    KOGRAD_UNROLL
    for (std::int64_t& total : totals_) {
      total = is_negative ? -total : total;
    }
  }

  KOGRAD_FUNCTION friend PortableSum operator+(PortableSum a, PortableSum b) {
    a.raise_top_to(b.top_);
    b.raise_top_to(a.top_);
    KOGRAD_UNROLL
    for (int bin = 0; bin < bins; ++bin) {
      a.totals_[bin] += b.totals_[bin];
    }
    a.specials_ |= b.specials_;
    return a;
  }

  /// Within two ulps of the totals, and exact for one term. A zero is +0, and a NaN one fixed NaN.
  /// The sum is multiplied by `scale`, a power of two, before it can overflow.
  KOGRAD_FUNCTION double value(const double scale = 1) const {
    if (specials_ == plus_infinity || specials_ == minus_infinity) {
      return bit_cast<double>(std::uint64_t{specials_ == plus_infinity ? 0x7ffU : 0xfffU} << 52);
    }
    if (specials_ != 0) {
      return bit_cast<double>(std::uint64_t{0x7ff8} << 48);
    }
    PortableSum digits = carried(1);
    const bool is_negative = digits.totals_[0] < 0;
    if (is_negative) {
      digits = carried(-1);
    }
    // Each product is exact, so it does not matter whether a compiler fuses it with the sum.
    double magnitude = 0;
    KOGRAD_UNROLL
    for (int bin = bins - 1; bin >= 0; --bin) {
      magnitude = magnitude * power_of_two(-bin_bits) + static_cast<double>(digits.totals_[bin]);
    }
    const int exponent = top_ * bin_bits - 1074;
    magnitude =
        magnitude * scale * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    return is_negative ? -magnitude : magnitude;
  }

 private:
  friend class SharedPortableSum;

  static constexpr int bins = 4;
  static constexpr int bin_bits = 26;
  static constexpr std::int64_t digit_mask = (std::int64_t{1} << bin_bits) - 1;
  static constexpr std::int32_t plus_infinity = 1;
  static constexpr std::int32_t minus_infinity = 2;
  static constexpr std::int32_t not_a_number = plus_infinity | minus_infinity;

  KOGRAD_FUNCTION static double power_of_two(const int exponent) {
    return bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  KOGRAD_FUNCTION void raise_top_to(const std::int32_t top) {
    for (int steps = min(top - top_, int{bins}); steps > 0; --steps) {
      KOGRAD_UNROLL
      for (int bin = bins - 1; bin > 0; --bin) {
        totals_[bin] = totals_[bin - 1];
      }
      totals_[0] = 0;
    }
    top_ = max(top_, top);
  }

  /// `sign` times this sum, with all totals but the highest reduced to digits.
  KOGRAD_FUNCTION PortableSum carried(const int sign) const {
    PortableSum digits = *this;
    std::int64_t carry = 0;
    KOGRAD_UNROLL
    for (int bin = bins - 1; bin >= 0; --bin) {
      const std::int64_t total = sign * totals_[bin] + carry;
      digits.totals_[bin] = bin == 0 ? total : total & digit_mask;
      carry = total >> bin_bits;
    }
    return digits;
  }

  std::int64_t totals_[bins];  ///< The highest bin first.
  std::int32_t top_;           ///< The number of that bin; bin 0 starts at 2^-1074.
  std::int32_t specials_;
};

}  // namespace kograd::impl::scatter
