#pragma once

#include "primitives/scalar.hpp"

#include <cstdint>

namespace kograd::impl {

/// Division by a fixed number as a multiplication and a shift (Granlund and Montgomery, 1994).
/// A GPU has no instruction for it, and a CPU's takes tens of cycles.
class Divisor {
 public:
  Divisor() = default;

  /// \pre value >= 1
  explicit Divisor(const std::int64_t value) : value_(value), shift_(ceil_log2(value)) {
    const std::uint64_t excess = (std::uint64_t{1} << shift_) - value;
    multiplier_ = static_cast<std::uint64_t>((static_cast<__uint128_t>(excess) << 64) / value) + 1;
  }

  KOGRAD_FUNCTION std::int64_t value() const { return value_; }

  /// \pre dividend >= 0
  KOGRAD_FUNCTION std::int64_t quotient(const std::int64_t dividend) const {
    return static_cast<std::int64_t>((multiply_high(multiplier_, dividend) + dividend) >> shift_);
  }

 private:
  std::int64_t value_ = 1;
  std::uint64_t multiplier_ = 1;
  int shift_ = 0;
};

}  // namespace kograd::impl
