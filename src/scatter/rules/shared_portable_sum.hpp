#pragma once

#include "primitives/atomic.hpp"
#include "scatter/rules/portable_sum.hpp"

#include <cstdint>

namespace kograd::impl::scatter {

/// Lets the threads of a team add to a PortableSum in scratch all at once. Each term first makes
/// room, and is added after a barrier.
class SharedPortableSum {
 public:
  KOGRAD_FUNCTION static bool is_empty(const PortableSum& sum) {
    return (sum.top_ | sum.specials_) == 0;
  }

  /// \pre Nothing has been added yet.
  KOGRAD_FUNCTION static void make_room(PortableSum& sum, const double number) {
    const PortableSum term(number);
    if (term.specials_ != 0) {
      Kokkos::atomic_fetch_or(&sum.specials_, term.specials_);
    } else {
      fetch_max(reinterpret_cast<std::uint32_t*>(&sum.top_), term.top_);
    }
  }

  KOGRAD_FUNCTION static void add(PortableSum& sum, const double number) {
    const PortableSum term(number);
    const int drop = sum.top_ - term.top_;
    KOGRAD_UNROLL
    for (int bin = 0; bin < PortableSum::bins; ++bin) {
      const auto digit = static_cast<std::int32_t>(term.totals_[bin]);
      if (digit != 0 && bin + drop < PortableSum::bins) {
        add_digit(sum.totals_[bin + drop], digit);
      }
    }
  }

 private:
  /// In two halves, as scratch has no atomic addition of 64 bits but a loop that retries.
  KOGRAD_FUNCTION static void add_digit(std::int64_t& total, const std::int32_t digit) {
    auto* const halves = reinterpret_cast<std::uint32_t*>(&total);
    const auto low = static_cast<std::uint32_t>(digit);
    const bool carries = fetch_add(halves, low) + low < low;
    if (carries != (digit < 0)) {
      fetch_add(halves + 1, carries ? 1U : ~0U);
    }
  }
};

}  // namespace kograd::impl::scatter
