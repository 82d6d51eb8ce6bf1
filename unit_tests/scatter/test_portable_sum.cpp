/// \file
/// PortableSum against exact arithmetic.
#include "scatter/rules/portable_sum.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

#include <cfloat>
#include <cmath>

namespace kograd::test {
namespace {

using impl::scatter::PortableSum;
using Terms = std::vector<double>;

std::uint64_t bits_of(const double value) { return impl::bit_cast<std::uint64_t>(value); }

double sum_of(const Terms& terms) {
  PortableSum sum = PortableSum();
  for (const double term : terms) {
    sum = sum + PortableSum(term);
  }
  return sum.value();
}

double sum_in_random_groups(const Terms& terms, Random& random) {
  std::vector<PortableSum> sums(terms.begin(), terms.end());
  random.shuffle(sums);
  for (; sums.size() > 1; sums.pop_back()) {
    PortableSum& other = sums[random.bits() % (sums.size() - 1)];
    other = other + sums.back();
  }
  return sums.front().value();
}

double any_finite(Random& random) {
  const auto value = impl::bit_cast<double>(random.bits());
  return std::isfinite(value) ? value : 1;
}

TEST_CASE("a PortableSum of one term is that term", "[scatter][quick]") {
  Random random(1);
  Terms terms = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, DBL_TRUE_MIN - DBL_MIN};
  for (int exponent = -1074; exponent <= 1023; ++exponent) {
    terms.push_back(std::ldexp(-1 - random.uniform(), exponent));
  }
  Terms sums;
  for (const double term : terms) {
    sums.push_back(sum_of({term}));
  }
  CHECK(sums == terms);
}

TEST_CASE("a PortableSum is within two ulps of the exact sum of close terms", "[scatter]") {
  // Multiples of 2^unit under 2^(unit + 79), so that no bit is dropped and 128 bits hold the sum.
  Random random(2);
  for (int unit = -1074; unit < 930; ++unit) {
    Terms terms;
    __int128_t exact = 0;
    const auto add = [&](const std::int64_t digits, const int shift) {
      terms.push_back(std::ldexp(static_cast<double>(digits), unit + shift));
      exact += digits * (__int128_t{1} << shift);
    };
    for (std::int64_t left = random.between(1, 200); left > 0; --left) {
      const std::int64_t digits = static_cast<std::int64_t>(random.bits()) / 2048;
      const auto shift = static_cast<int>(random.between(0, 26));
      add(digits, shift);
      if (unit % 3 == 0) {
        add(random.between(-2, 2) - digits, shift);
      }
    }
    const double wanted = std::ldexp(static_cast<double>(exact), unit);
    const double ulp = std::nextafter(std::abs(wanted), HUGE_VAL) - std::abs(wanted);
    CAPTURE(unit, wanted);
    CHECK(std::abs(sum_of(terms) - wanted) <= 2 * ulp);
  }
}

TEST_CASE("a PortableSum has the same bits in every order and grouping", "[scatter]") {
  Random random(3);
  for (int number = 0; number < 2000; ++number) {
    const auto spread = random.pick<int>({1, 30, 110, 300});
    const auto top = static_cast<int>(random.between(-1000, 1000));
    Terms terms(random.between(2, 40));
    long double exact = 0;
    long double magnitude = 0;
    for (double& term : terms) {
      term = number % 8 == 0
                 ? any_finite(random) / 64
                 : std::ldexp(random.normal(), top - static_cast<int>(random.between(0, spread)));
      exact += term;
      magnitude += std::abs(term);
    }
    CAPTURE(terms);
    CHECK(bits_of(sum_in_random_groups(terms, random)) == bits_of(sum_of(terms)));
    CHECK(std::abs(sum_of(terms) - exact) <= 2 * DBL_EPSILON * magnitude);
  }
}

TEST_CASE("a PortableSum cancels, overflows and holds special values", "[scatter][quick]") {
  constexpr double inf = HUGE_VAL;
  const double nan = std::nan("");
  CHECK(bits_of(sum_of({})) == 0);
  CHECK(bits_of(sum_of({-0.0})) == 0);
  CHECK(bits_of(sum_of({-0.1, 0.1})) == 0);
  CHECK(sum_of({0x1p70, 1, -0x1p70}) == 1);
  CHECK(sum_of({DBL_MAX, DBL_MAX, -DBL_MAX}) == DBL_MAX);
  CHECK(sum_of({-DBL_MAX, -DBL_MAX}) == -inf);
  CHECK(sum_of({inf, -DBL_MAX, inf}) == inf);
  CHECK(sum_of({1, -inf}) == -inf);
  CHECK(std::isnan(sum_of({inf, 1, -inf})));
  CHECK(bits_of(sum_of({-nan, 1})) == bits_of(sum_of({inf, -inf})));

  PortableSum many(2 - DBL_EPSILON);
  for (int doubling = 0; doubling < 37; ++doubling) {
    many = many + many;
  }
  CHECK(many.value() == (2 - DBL_EPSILON) * 0x1p37);
}

}  // namespace
}  // namespace kograd::test
