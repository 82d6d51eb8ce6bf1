/// \file
/// The gradients against differences of the operators themselves, with no reference.
#include "scatter/plan/runners.hpp"
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"

#include <cmath>
#include <numeric>

namespace kograd::test {
namespace {

using Values = std::vector<double>;
using Input = std::vector<Word> ScatterCase::*;

/// Far below the gaps between normal numbers, so that no extreme changes hands.
constexpr double step = 0x1p-24;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

StoredScatter run(const ScatterRunner& runner, const ScatterCase& c) {
  StoredScatter call(c);
  runner(call.arguments(), c.summation);
  return call;
}

/// The sum of the words of `out` times those of `out_grad`, after moving one input.
double loss(const ScatterRunner& runner, ScatterCase c, const Input input, const Values& direction,
            const double distance) {
  for (std::size_t word = 0; word < direction.size(); ++word) {
    Word& moved = (c.*input)[word];
    moved = from_double(DType::f64, to_double(DType::f64, moved) + distance * direction[word]);
  }
  c.is_gradient = false;
  return dot(values_of(run(runner, c).out()), values_of({c.type, {}, c.out_grad}));
}

/// Returns the derivative along a random direction.
double check_slope(const ScatterRunner& runner, const ScatterCase& c, const Input input,
                   const Array& gradient, Random& random) {
  const Values direction = values_of(random_array(c.type, gradient.shape, Numbers::normal, random));
  const double slope =
      (loss(runner, c, input, direction, step) - loss(runner, c, input, direction, -step)) /
      (2 * step);
  const double claimed = dot(values_of(gradient), direction);
  CAPTURE(describe(c), slope, claimed);
  CHECK(std::abs(claimed - slope) <= 1e-5 * (1 + std::abs(slope)));
  return slope;
}

/// Takes the first `op_count` operators.
void check_derivatives(const ScatterRunner& runner, const int op_count) {
  constexpr int cases = 400;
  Random random(1);
  int sloping = 0;
  for (int number = 0; number < cases; ++number) {
    const auto op = static_cast<ScatterOp>(number % 8 < op_count ? number % 8 : 0);
    ScatterCase c = with_random_options(random_scatter_case(op, 1 + number % 3, 24, random), random,
                                        {DType::f64, DType::f64, DType::c128});
    c.is_gradient = true;
    c.numbers = Numbers::normal;
    c.x_grad = c.value_grad = Store::overwrite;
    c.layouts = {};
    const StoredScatter call = run(runner, c);
    double slope = check_slope(runner, call.filled(), &ScatterCase::x, call.out(), random);
    if (c.is_put()) {
      slope = check_slope(runner, call.filled(), &ScatterCase::value, call.value_grad(), random);
    }
    sloping += std::abs(slope) > 1e-2 ? 1 : 0;
  }
  CHECK(sloping > cases / 2);
}

TEST_CASE("the scatter and gather gradients are the derivatives", "[scatter][gradient]") {
  check_derivatives(run_scatter_operator, 4);
}

TEST_CASE("the gradients with a plan are the derivatives", "[scatter][plan][gradient]") {
  check_derivatives(plan_runner({1, 2, false}), 2);
}

}  // namespace
}  // namespace kograd::test
