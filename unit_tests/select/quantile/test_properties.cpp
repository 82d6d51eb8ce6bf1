/// \file
/// Seeded quantiles, k-th values and missing data against the reference, and against each other.
#include "support/both_passes.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace kograd::test {
namespace {

void check_ranks(const int cases_per_rank, const std::uint64_t seed) {
  Random random(seed);
  for (int number = 0; number < cases_per_rank * (max_rank + 1); ++number) {
    const int rank = number % (max_rank + 1);
    Case c = draw_case(rank, random);
    draw_selection(c, random);
    // A list adds an axis.
    c.keepdim = c.keepdim && rank < max_rank;
    check_both_passes(c);
  }
}

Case quantiles_of_rows(const DType type, const Extents& shape, const std::vector<double>& q) {
  Case c;
  c.statistic = Statistic::quantile;
  c.type = type;
  c.shape = shape;
  c.axes = Extents{1};
  c.q = q;
  c.double_out = !is_floating(type);
  c.with_index = true;
  return c;
}

TEST_CASE("a few selections of each rank match the reference", "[quantile][quick]") {
  check_ranks(3, 1);
}

TEST_CASE("selections of any rank, axes, layout and options match the reference", "[quantile]") {
  check_ranks(60, 2);
}

TEST_CASE("selections in rows of any length match the reference", "[quantile]") {
  Sweep sweep{lengths_around({2, 8, 32, 64, 256, 365, 1024, 4096, 32768}), 8};
  sweep.max_elements = 1 << 14;
  for (const Case& c : selection_cases(sweep)) {
    check_both_passes(c);
  }
}

TEST_CASE("missing elements take no share of a median that they equal", "[quantile][quick]") {
  Sweep sweep{{2, 6, 40, 700}, 10, {1, 3, 20}};
  sweep.patterns = {Pattern::all_equal, Pattern::two_valued, Pattern::few_valued,
                    Pattern::extremes};
  sweep.max_elements = 1 << 11;
  for (Case c : sweep_cases(sweep)) {
    c.skip_nan = true;
    c.ties = Ties::evenly;
    c.holes = {c.seed % 3 == 0, c.seed % 6 != 0};
    check_differentiation(c);
  }
}

TEST_CASE("empty rows have no valid element", "[quantile][quick]") {
  Random random(4);
  for (int number = 0; number < 60; ++number) {
    const int rank = 1 + number % 4;
    Case c = draw_case(rank, random);
    c.shape[random.between(0, rank - 1)] = 0;
    draw_selection(c, random);
    // Without that, empty rows of integers are an error, which has its own test.
    if (!is_floating(c.type) && c.statistic != Statistic::kth_value) {
      c.skip_nan = c.with_count = true;
    }
    check_both_passes(c);
  }
}

TEST_CASE("hundreds of quantiles share a few elements", "[quantile][quick]") {
  Random random(5);
  std::vector<double> q(300);
  for (double& value : q) {
    value = random.chance(0.2) ? 0.25 : random.uniform();
  }
  for (const DType type : compiled_types()) {
    Case c = quantiles_of_rows(type, {2, 5}, q);
    c.add_to = random.chance(0.5);
    c.skip_nan = c.with_count = c.holes.mask = random.chance(0.5);
    c.seed = random.bits();
    check_both_passes(c);
  }
}

TEST_CASE("quantile 0.5 has the bits and the positions of the median", "[quantile]") {
  for (const Case& c : sweep_cases({{1, 2, 7, 10, 64, 365, 1000, 20000}, 10})) {
    const bool has_fractions = is_floating(c.type) || c.double_out;
    Settings middle = c;
    middle.statistic = Statistic::quantile;
    middle.q = {0.5};
    middle.q_is_list = false;
    middle.method = has_fractions && c.seed % 2 == 0 ? Method::linear : Method::midpoint;
    if (c.mode == Mode::min) {
      middle.method = Method::lower;
    }
    check_forward(c, [&](const auto& median) { run_selection(call_of(middle, median)); });
  }
}

/// The quantiles of each row as doubles, by quantile and then by row.
std::vector<double> quantiles_of(const Case& c, const Array& rows) {
  const StoredArray x(rows);
  const StoredArray out(poisoned_array(c.double_out ? DType::f64 : c.type,
                                       {static_cast<std::int64_t>(c.q.size()), c.shape[0]}));
  run_selection(call_of(c, forward_arguments(c, x.tensor(), out.tensor())));
  return values_of(out.current());
}

TEST_CASE("64-bit integers are interpolated before they are rounded", "[quantile][quick]") {
  if (!is_compiled(DType::i64)) {
    return;
  }
  const auto quantiles = [](const std::int64_t a, const std::int64_t b,
                            const std::vector<double>& q) {
    return quantiles_of(quantiles_of_rows(DType::i64, {1, 2}, q),
                        {DType::i64, {1, 2}, {static_cast<Word>(a), static_cast<Word>(b)}});
  };
  constexpr std::int64_t big = std::int64_t{1} << 53;
  // Exactly, these are 2^53 plus 1.4, 2.6, 3, 3.4 and 4.6.
  CHECK(quantiles(big + 1, big + 5, {0.1, 0.4, 0.5, 0.6, 0.9}) ==
        std::vector{0x1p53 + 2, 0x1p53 + 2, 0x1p53 + 4, 0x1p53 + 4, 0x1p53 + 4});
  CHECK(quantiles(-big - 5, -big - 1, {0.1, 0.6, 0.9}) ==
        std::vector{-0x1p53 - 4, -0x1p53 - 2, -0x1p53 - 2});
  CHECK(quantiles(INT64_MIN, INT64_MAX, {0, 0.25, 0.5, 0.75, 1}) ==
        std::vector{-0x1p63, -0x1p62, -0.5, 0x1p62, 0x1p63});
  CHECK(quantiles(0, big << 9, {0x1p-100}) == std::vector{0x1p-38});
}

TEST_CASE("quantiles never fall as q rises", "[quantile][quick]") {
  const std::vector<double> q{0,
                              0x1p-60,
                              0.1,
                              0.4,
                              std::nextafter(0.5, 0.0),
                              0.5,
                              std::nextafter(0.5, 1.0),
                              0.6,
                              0.9,
                              std::nextafter(1.0, 0.0),
                              1};
  constexpr std::size_t rows = 4096;
  Random random(7);
  for (const DType type : compiled_types()) {
    Case c = quantiles_of_rows(type, {rows, 2}, q);
    // Finite ends of either sign, whose bits are from one step to the whole range apart.
    Array x{type, c.shape, {}};
    while (x.words.size() < 2 * rows) {
      const Word first = truncate(type, random.bits());
      const Word second = truncate(type, first + (random.bits() >> random.between(0, 63)));
      if (std::isfinite(to_double(type, first)) && std::isfinite(to_double(type, second))) {
        x.words.insert(x.words.end(), {first, second});
      }
    }
    for (const Method method :
         {Method::linear, Method::lower, Method::higher, Method::nearest, Method::midpoint}) {
      for (const bool double_out : {false, true}) {
        if (is_floating(type) ? double_out : method == Method::linear && !double_out) {
          continue;
        }
        c.method = method;
        c.double_out = double_out;
        const std::vector<double> results = quantiles_of(c, x);
        CAPTURE(describe(c));
        CHECK(std::equal(results.begin() + rows, results.end(), results.begin(),
                         std::greater_equal<>()));
      }
    }
  }
}

TEST_CASE("interpolation rises with q, and is within rounding of the exact line", "[quantile]") {
  std::vector<double> q;
  for (int step = 0; step <= 60; ++step) {
    q.push_back(step / 60.0);
  }
  Random random(6);
  for (const DType type : compiled_types()) {
    const Case c = quantiles_of_rows(type, {50, 2}, q);
    const auto pattern = random.pick<Pattern>({Pattern::wide_range, Pattern::extremes});
    const Array data = make_data(type, c.shape, c.axes, pattern, Nans::none, random);
    const DType out_type = c.double_out ? DType::f64 : type;
    const std::vector<double> ends = values_of(data);
    const std::vector<double> results = quantiles_of(c, data);
    const double least = to_double(out_type, 1);
    const double epsilon = to_double(out_type, from_double(out_type, 1) + 1) - 1;
    int faults = 0;
    for (std::size_t entry = 0; entry < results.size(); ++entry) {
      const std::size_t row = entry % 50;
      const double low = std::min(ends[2 * row], ends[2 * row + 1]);
      const double high = std::max(ends[2 * row], ends[2 * row + 1]);
      const double weight = q[entry / 50];
      const double complement = 1 - weight;
      // Neither product rounds, and the last term is what `complement` lost.
      const double error = std::fma(-high, weight, std::fma(-low, complement, results[entry])) -
                           low * ((1 - complement) - weight);
      const double bound = 2 * epsilon * std::max(-low, high) + least;
      const bool rises = entry < 50 || results[entry - 50] <= results[entry];
      faults += std::isinf(low) || std::isinf(high) || (rises && std::abs(error) <= bound) ? 0 : 1;
    }
    CAPTURE(name(type));
    CHECK(faults == 0);
  }
}

}  // namespace
}  // namespace kograd::test
