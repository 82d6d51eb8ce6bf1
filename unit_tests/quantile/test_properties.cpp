/// \file
/// Seeded quantiles, k-th values and missing data against the reference, and against each other.
#include "support/both_passes.hpp"
#include "support/catch.hpp"

#include <cmath>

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
    const StoredArray x(data);
    const StoredArray out(poisoned_array(out_type, {61, 50}));
    run_selection(call_of(c, forward_arguments(c, x.tensor(), out.tensor())));

    const std::vector<double> ends = values_of(data);
    const std::vector<double> results = values_of(out.current());
    const long double least = to_double(out_type, 1);
    const long double epsilon = to_double(out_type, from_double(out_type, 1) + 1) - 1;
    int faults = 0;
    for (std::size_t entry = 0; entry < results.size(); ++entry) {
      const std::size_t row = entry % 50;
      const long double low = std::min(ends[2 * row], ends[2 * row + 1]);
      const long double high = std::max(ends[2 * row], ends[2 * row + 1]);
      const long double exact = low * (1.0L - q[entry / 50]) + high * q[entry / 50];
      const long double error = 2 * epsilon * std::max(-low, high) + least;
      const bool rises = entry < 50 || results[entry - 50] <= results[entry];
      faults +=
          std::isinf(high - low) || (rises && std::abs(results[entry] - exact) <= error) ? 0 : 1;
    }
    CAPTURE(name(type));
    CHECK(faults == 0);
  }
}

}  // namespace
}  // namespace kograd::test
