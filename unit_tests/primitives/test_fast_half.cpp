/// \file
/// The branch-free conversions of the CPU kernels against those of `float16`.
#include "primitives/fast_half.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace kograd::test {

using impl::bit_cast;

TEST_CASE("every float16 widens without a branch as it does with one", "[kron]") {
  int wrong = 0;
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const float16 half = float16::from_bits(static_cast<std::uint16_t>(bits));
    const float fast = impl::widen_half(half);
    const float plain = half;
    const bool same = bit_cast<std::uint32_t>(fast) == bit_cast<std::uint32_t>(plain);
    wrong += same || (std::isnan(fast) && std::isnan(plain)) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("floats on and beside every tie narrow without a branch as with one", "[kron]") {
  int wrong = 0;
  for (std::uint32_t upper = 0; upper < 1U << 20; ++upper) {
    for (const std::uint32_t lower : {0U, 1U, 0xfffU}) {
      const auto wide = bit_cast<float>(upper << 12 | lower);
      wrong += impl::narrow_to_half(wide).bits() == float16(wide).bits() ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
}

}  // namespace kograd::test
