/// \file
/// float16 and bfloat16: every value, and every point at which rounding changes.
#include "support/catch.hpp"
#include "support/reference/element.hpp"

#include <kograd/half.hpp>

#include <cfloat>
#include <cmath>
#include <vector>

namespace kograd::test {
namespace {

constexpr unsigned sign = 0x8000;

/// The bits of all values that do not widen exactly or do not come back.
template <class Half>
std::vector<unsigned> widening_faults() {
  constexpr DType type = impl::dtype_of<Half>();
  std::vector<unsigned> faults;
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
    const float wide = Half::from_bits(static_cast<std::uint16_t>(bits));
    const bool is_right = is_nan(type, bits) ? std::isnan(wide) && is_nan(type, Half(wide).bits())
                                             : wide == to_double(type, bits) &&
                                                   std::signbit(wide) == (bits >= sign) &&
                                                   Half(wide).bits() == bits;
    if (!is_right) {
      faults.push_back(bits);
    }
  }
  return faults;
}

/// The floats, at or next to the midpoint of two neighbours, that round the wrong way.
template <class Half>
std::vector<float> rounding_faults() {
  constexpr DType type = impl::dtype_of<Half>();
  std::vector<float> faults;
  const auto expect = [&](const float value, const Word bits) {
    if (Half(value).bits() != bits || Half(-value).bits() != (bits | sign) ||
        from_double(type, value) != bits) {
      faults.push_back(value);
    }
  };
  for (Word below = 0; below < infinity(type); ++below) {
    // Past the greatest value the spacing goes on as before.
    const Word gap_start = std::min(below, highest(type) - 1);
    const double gap = to_double(type, gap_start + 1) - to_double(type, gap_start);
    const auto midpoint = static_cast<float>(to_double(type, below) + gap / 2);
    expect(std::nextafter(midpoint, 0.0F), below);
    expect(midpoint, below + below % 2);
    expect(std::nextafter(midpoint, HUGE_VALF), below + 1);
  }
  expect(FLT_MAX, infinity(type));
  expect(FLT_TRUE_MIN, 0);
  return faults;
}

TEST_CASE("the 16-bit types have the standard encodings", "[core]") {
  CHECK(float16(1.0F).bits() == 0x3c00);
  CHECK(float16(-65504.0F).bits() == 0xfbff);
  CHECK(float16(0x1p-24F).bits() == 0x0001);
  CHECK(bfloat16(1.0F).bits() == 0x3f80);
  CHECK(bfloat16(-3.140625F).bits() == 0xc049);
}

TEST_CASE("every 16-bit value widens exactly", "[core]") {
  CHECK(widening_faults<float16>() == std::vector<unsigned>());
  CHECK(widening_faults<bfloat16>() == std::vector<unsigned>());
}

TEST_CASE("floats narrow to the nearest 16-bit value, and ties to the even one", "[core]") {
  CHECK(rounding_faults<float16>() == std::vector<float>());
  CHECK(rounding_faults<bfloat16>() == std::vector<float>());
}

TEST_CASE("a NaN whose payload does not fit stays a NaN", "[core]") {
  for (const std::uint32_t bits : {0x7f800001U, 0xff800001U, 0x7fffffffU, 0xffffffffU}) {
    const auto value = impl::bit_cast<float>(bits);
    CHECK(is_nan(DType::f16, float16(value).bits()));
    CHECK(is_nan(DType::bf16, bfloat16(value).bits()));
  }
}

}  // namespace
}  // namespace kograd::test
