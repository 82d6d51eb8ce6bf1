/// \file
/// What each Summation promises.
#include "scatter/long_sums.hpp"
#include "scatter/rules/portable_sum.hpp"
#include "support/catch.hpp"
#include "support/repeated_array.hpp"
#include "support/scatter_sweep.hpp"

#include <cmath>
#include <numeric>

namespace kograd::test {
namespace {

const std::vector<DType> inexact_types = {DType::f16, DType::bf16, DType::f32,
                                          DType::f64, DType::c64,  DType::c128};

/// Several entries to a slot, in shapes for which backends choose different regimes.
std::vector<ScatterCase> crowded_shapes() {
  const std::int64_t entries = backend_is_gpu() ? 200000 : 30000;
  return {along_axis_case({16}, {200}, 0),
          along_axis_case({16}, {entries}, 0),
          along_axis_case({entries / 4}, {entries}, 0),
          along_axis_case({entries / 100, 16}, {entries / 100, 100}, 1),
          along_axis_case({16, entries / 100}, {100, entries / 100}, 0),
          subscript_case({20, 100}, {any_indices({entries / 100})})};
}

ScatterCase as_sum(ScatterCase c, const DType type, const Summation summation) {
  c.type = type;
  c.options.reduce = Reduce::add;
  c.summation = summation;
  c.numbers = Numbers::normal;
  return c;
}

/// The words of all outputs.
std::vector<Word> result_of(const ScatterCase& c) {
  const StoredScatter call(c);
  run_scatter_operator(call.arguments(), c.summation);
  std::vector<Word> words = call.out().words;
  if (c.is_gradient && c.is_put()) {
    const std::vector<Word> more = call.value_grad().words;
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

/// Counts, so that a failure does not print the arrays.
std::size_t differences(const std::vector<Word>& a, const std::vector<Word>& b) {
  REQUIRE(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus<>(),
                            std::not_equal_to<>());
}

/// Adds `terms[i]` to `start[targets[i]]` for each `i`, through PortableSum.
std::vector<Word> portable_sums(Array start, const Extents& targets, const Array& terms) {
  const DType type = component_of(start.type);
  const int parts = words_per_element(start.type);
  std::vector<impl::scatter::PortableSum> sums;
  for (const double value : values_of(start)) {
    sums.emplace_back(value);
  }
  const std::vector<double> values = values_of(terms);
  for (std::size_t word = 0; word < values.size(); ++word) {
    const std::size_t target = targets[word / parts] * parts + word % parts;
    sums[target] = sums[target] + impl::scatter::PortableSum(values[word]);
    const double sum = sums[target].value();
    start.words[target] = from_double(type, type == DType::f64 ? sum : static_cast<float>(sum));
  }
  return start.words;
}

TEST_CASE("a sum keeps its own scale, infinities and NaNs", "[scatter]") {
  constexpr double inf = HUGE_VAL;
  Random random(1);
  for (const ScatterCase& shape : crowded_shapes()) {
    for (const DType type : {DType::f32, DType::f64}) {
      const StoredScatter draft(as_sum(shape, type, Summation::repeatable));
      ScatterCase c = draft.filled();
      const Extents& targets = draft.targets().elements;
      // From the subnormals to near the top of the range, in sixteen steps.
      const int least = type == DType::f32 ? -140 : -1060;
      const auto term = [&](const std::int64_t target) {
        return from_double(type, std::ldexp(random.normal(), least - target % 16 * (least / 9)));
      };
      for (std::size_t target = 0; target < c.x.size(); ++target) {
        c.x[target] = term(static_cast<std::int64_t>(target));
      }
      std::transform(targets.begin(), targets.end(), c.value.begin(), term);
      for (const double special : {inf, inf, -inf, -inf, std::nan("")}) {
        c.value[random.bits() % c.value.size()] = from_double(type, special);
      }
      c.value.back() = from_double(type, inf);
      c.x[targets.back()] = from_double(type, -inf);
      for (const Summation summation :
           {Summation::repeatable, Summation::portable, Summation::fastest}) {
        c.summation = summation;
        check_scatter(c);
      }
    }
  }
}

TEST_CASE("terms of very mixed magnitudes stay within the bound", "[scatter]") {
  Random random(2);
  for (const ScatterCase& shape : crowded_shapes()) {
    for (const Summation summation :
         {Summation::repeatable, Summation::portable, Summation::fastest}) {
      ScatterCase c = as_sum(shape, random.pick(inexact_types), summation);
      c.numbers = Numbers::mixed;
      c.options.reduce = !c.has_key() && random.chance(0.3) ? Reduce::mean : Reduce::add;
      check_scatter(c);
    }
  }
}

TEST_CASE("repeated scatters give equal bits", "[scatter]") {
  Random random(3);
  for (const ScatterCase& shape : crowded_shapes()) {
    for (ScatterCase c : variations_of(shape, 8, random, inexact_types)) {
      c.summation = Summation::repeatable;
      c.numbers = Numbers::normal;
      INFO(describe(c));
      const std::vector<Word> first = result_of(c);
      release_scatter_workspace();
      CHECK(differences(result_of(c), first) == 0);
    }
  }
}

TEST_CASE("portable sums have the bits of a loop on the host", "[scatter]") {
  Random random(4);
  for (const ScatterCase& shape : crowded_shapes()) {
    for (const DType type : {DType::f32, DType::f64, random.pick(inexact_types)}) {
      ScatterCase c = as_sum(shape, type, Summation::portable);
      c.numbers = random.pick<Numbers>({Numbers::normal, Numbers::normal, Numbers::mixed});
      c.hits = random.pick<Hits>({Hits::uniform, Hits::skewed, Hits::sorted});
      c.in_place = random.chance(0.5);
      const StoredScatter draft(c);
      c = draft.filled();
      INFO(describe(c));
      const Extents& targets = draft.targets().elements;
      const Array terms{type, {}, c.value};
      CHECK(differences(result_of(c), portable_sums({type, {}, c.x}, targets, terms)) == 0);

      c.op = c.has_key() ? ScatterOp::index_get : ScatterOp::take_along_axis;
      c.is_gradient = true;
      c.out_grad = c.value;
      const Array zeros = filled_array(type, c.shape);
      CHECK(differences(result_of(c), portable_sums(zeros, targets, terms)) == 0);
    }
  }
}

TEST_CASE("the portable gradient of a scalar has the bits of a loop on the host", "[scatter]") {
  std::vector<ScatterCase> shapes = crowded_shapes();
  shapes.push_back(subscript_case({300, 101}, {any_mask({300, 101})}));
  for (const ScatterCase& shape : shapes) {
    ScatterCase c = as_sum(shape, DType::f64, Summation::portable);
    c.is_gradient = true;
    c.value_form = ValueForm::scalar;
    const StoredScatter call(c);
    run_scatter_operator(call.arguments(), c.summation);
    Array terms{c.type, {}, {}};
    for (const std::int64_t target : call.targets().elements) {
      terms.words.push_back(call.filled().out_grad[target]);
    }
    INFO(describe(c));
    CHECK(call.value_grad().words ==
          portable_sums(filled_array(c.type, {}), Extents(terms.words.size()), terms));
  }
}

TEST_CASE("portable sums and means have the same bits after shuffling", "[scatter]") {
  Random random(5);
  for (const std::int64_t slots : {1, 40, 5000}) {
    for (const Reduce reduce : {Reduce::add, Reduce::mean}) {
      for (const DType type : {DType::f32, DType::f64}) {
        ScatterCase c = as_sum(along_axis_case({slots}, {20000}, 0), type, Summation::portable);
        c.options.reduce = reduce;
        c = StoredScatter(c).filled();
        const std::vector<Word> first = result_of(c);
        Random same = random;
        same.shuffle(c.index.words);
        random.shuffle(c.value);
        INFO(describe(c));
        CHECK(differences(result_of(c), first) == 0);
      }
    }
  }
}

}  // namespace
TEST_CASE("Sums and means of equal and of random terms are accurate", "[scatter]") {
  const SumRunner runner{ScatterRunner(run_scatter_operator)};
  for (const ScatterCase& shape : crowded_shapes()) {
    for (const Summation summation : {Summation::repeatable, Summation::portable}) {
      for (const DType type : {DType::f16, DType::bf16, DType::f32, DType::c64}) {
        ScatterCase c = as_sum(shape, type, summation);
        c.hits = Hits::few;
        check_accuracy(c, runner);
      }
      if (!shape.has_key()) {
        check_crowded_sums(as_sum(shape, DType::f32, summation), runner);
      }
    }
  }
}

TEST_CASE("A sum counts past 2^24 whatever the size of x", "[scatter]") {
  constexpr std::int64_t count = (1 << 24) + (1 << 20);
  const StoredArray index(filled_array(DType::i32, {1}));
  const StoredArray one(make_array(DType::f32, {1}, {1}));
  for (const std::int64_t bins : {4, 1 << 20}) {
    const StoredArray x(filled_array(DType::f32, {bins}));
    run_scatter_operator(impl::PutAlongAxisArguments{x.tensor(),
                                                     viewed(index.tensor(), {count}, {0}),
                                                     viewed(one.tensor(), {count}, {0}),
                                                     x.tensor(),
                                                     0,
                                                     {Reduce::add}},
                         Summation::repeatable);
    CHECK(values_of(x.current())[0] == count);
  }
}

}  // namespace kograd::test
