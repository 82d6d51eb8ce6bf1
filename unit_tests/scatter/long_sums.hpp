/// \file
/// Checks, for any engine, that long sums stay accurate and that means do not overflow.
#pragma once

#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"
#include "support/stored_scatter.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace kograd::test {

/// Runs calls whose tensors are in `memory`.
struct SumRunner {
  std::function<void(const StoredScatter&)> run;
  const Memory* memory = &backend_memory();

  SumRunner(std::function<void(const StoredScatter&)> function, const Memory& where)
      : run(std::move(function)), memory(&where) {}
  explicit SumRunner(const ScatterRunner& runner)
      : run([runner](const StoredScatter& call) {
          runner(call.arguments(), call.filled().summation);
        }) {}
};

/// Beside 1, each of these loses almost half an ulp, and so does the sum of 32, 1,024 and so on.
inline constexpr double lossy_term = 0x1p-23 * 15 / 31;

/// `count` elements of `type` whose parts are all `rest`, but for the first, whose parts are
/// `first`.
inline std::vector<Word> words_of(const DType type, const std::int64_t count, const double first,
                                  const double rest) {
  const DType component = component_of(type);
  std::vector<Word> words(count * words_per_element(type), from_double(component, rest));
  std::fill_n(words.begin(), words_per_element(type), from_double(component, first));
  return words;
}

/// One assertion: that each sum or mean of a put, or of the gradient of a take, is within 1e-5 of
/// the exact one relative to its terms' magnitudes, before it is rounded to 16 bits.
inline void check_accuracy(const ScatterCase& given, const SumRunner& runner) {
  INFO(describe(given));
  const StoredScatter call(given, *runner.memory);
  runner.run(call);
  const ScatterCase& c = call.filled();
  const DType component = component_of(c.type);
  const std::size_t parts = words_per_element(c.type);
  std::vector<double> sums = values_of({c.type, c.shape, c.x});
  if (!c.is_put()) {
    sums.assign(sums.size(), 0);
  }
  std::vector<double> magnitudes(sums.size());
  std::transform(sums.begin(), sums.end(), magnitudes.begin(), [](auto x) { return std::abs(x); });
  std::vector<double> counts(sums.size(), 1);
  const std::vector<Word>& terms = c.is_put() ? c.value : c.out_grad;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::size_t target = call.targets().elements[i / parts] * parts + i % parts;
    sums[target] += to_double(component, terms[i]);
    magnitudes[target] += std::abs(to_double(component, terms[i]));
    counts[target] += c.options.reduce == Reduce::mean ? 1 : 0;
  }
  const std::vector<double> found = values_of(call.out());
  const double rounding =
      component == DType::f32 ? 0 : (component == DType::f16 ? 0x1p-11 : 0x1p-8);
  double worst = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double error = std::abs(found[i] * counts[i] - sums[i]) - rounding * std::abs(sums[i]);
    worst = error <= worst * magnitudes[i] ? worst : error / magnitudes[i];
    worst = std::isnan(worst) ? HUGE_VAL : worst;
  }
  CHECK(worst <= 1e-5);
}

/// All entries of a line of `c` hit one target. Its terms are equal, or small beside its element of
/// `x`, or small beside the first; a warp adds 32 before it meets the total.
inline void check_crowded_sums(ScatterCase c, const SumRunner& runner) {
  c.hits = Hits::one;
  c.options.reduce = Reduce::add;
  const std::int64_t points = count_elements(StoredScatter(c, *runner.memory).targets().shape);
  const std::int64_t targets = count_elements(c.shape);
  c.x = words_of(c.type, targets, 1, 1);
  for (const auto& [first, rest] :
       {std::pair{0.1, 0.1}, {lossy_term, lossy_term}, {1, lossy_term}}) {
    c.value = words_of(c.type, points, first, rest);
    check_accuracy(c, runner);
  }
  c.options.reduce = Reduce::mean;
  check_accuracy(c, runner);
  c.op = c.has_key() ? ScatterOp::index_get : ScatterOp::take_along_axis;
  c.is_gradient = true;
  c.out_grad = std::exchange(c.value, {});
  check_accuracy(c, runner);
}

/// Every operand is at an end of its type's range, and so every mean is. Then the operands are
/// mixed, and the reference decides.
inline void check_extreme_means(ScatterCase c, const SumRunner& runner) {
  c.options.reduce = Reduce::mean;
  const std::int64_t points = count_elements(StoredScatter(c, *runner.memory).targets().shape);
  for (const DType type : {DType::i8, DType::i32, DType::i64, DType::f16, DType::bf16, DType::f32,
                           DType::f64, DType::c64, DType::c128}) {
    if (!is_compiled(type)) {
      continue;
    }
    c.type = type;
    const DType component = component_of(type);
    const Word sign = sign_bit(component);
    const Word greatest = is_floating(component) ? infinity(component) - 1 : sign - 1;
    // The last is the least subnormal number, which no scaling may lose.
    for (const Word word : {greatest, is_floating(component) ? sign | greatest : sign, Word{1}}) {
      c.x.assign(count_elements(c.shape) * words_per_element(type), word);
      c.value.assign(points * words_per_element(type), word);
      INFO(describe(c) << ", every word " << word);
      const StoredScatter call(c, *runner.memory);
      runner.run(call);
      const Word slack = component == DType::f64 && word != 1 ? points : 0;
      const std::vector<Word> found = call.out().words;
      CHECK(std::all_of(found.begin(), found.end(),
                        [&](const Word mean) { return word - mean <= slack; }));
    }
  }
  if (is_compiled(DType::i64)) {
    c.type = DType::i64;
    Random random(c.seed);
    c.x.clear();
    c.value.resize(points);
    std::generate(c.value.begin(), c.value.end(), [&] { return random.bits(); });
    const StoredScatter call(c, *runner.memory);
    runner.run(call);
    CHECK(call.faults() == "");
  }
}

}  // namespace kograd::test
