/// \file
/// Operators with a plan against the reference, and against the same on a host.
#include "scatter/long_sums.hpp"
#include "scatter/plan/runners.hpp"
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <vector>

namespace kograd::test {
namespace {

/// Small tensors then have several levels of pieces, and their targets are reordered.
PlanTuning tiny_tuning(Random& random) {
  return {static_cast<int>(random.between(1, 3)), random.between(1, 8), random.chance(0.25)};
}

Array with_one_nan(Array array) {
  const DType type = component_of(array.type);
  std::replace_if(
      array.words.begin(), array.words.end(), [&](const Word word) { return is_nan(type, word); },
      ~Word{0});
  return array;
}

/// The host gets other layouts and another order of work, neither of which may show.
void check_against_reference_and_host(const ScatterCase& c, const PlanTuning& tuning) {
  INFO(describe(c) << ", pieces of 2^" << tuning.piece_bits);
  const StoredScatter call(c);
  plan_runner(tuning)(call.arguments(), c.summation);
  CHECK(call.faults() == std::string());

  ScatterCase other = c;
  ScatterLayouts& layouts = other.layouts;
  for (Layout* layout : {&layouts.x, &layouts.index, &layouts.value, &layouts.out,
                         &layouts.out_grad, &layouts.value_grad}) {
    if (*layout != Layout::broadcast) {
      *layout = *layout == Layout::row_major ? Layout::column_major : Layout::row_major;
    }
  }
  const StoredScatter on_host(other, host_memory());
  host_plan_runner({tuning.piece_bits})(on_host.arguments(), c.summation);
  CHECK((with_one_nan(call.out()).words == with_one_nan(on_host.out()).words));
  if (c.is_gradient && c.is_put()) {
    CHECK((with_one_nan(call.value_grad()).words == with_one_nan(on_host.value_grad()).words));
  }
}

void check_shapes(const int count, Random& random) {
  for (const auto& [shape, index_shape, axis] :
       {std::tuple<Extents, Extents, int>{{40}, {300}, 0},  // Dense.
        {{900}, {70}, 0},                                   // Sparse.
        {{6, 9}, {6, 50}, 1},                               // Lines.
        {{11, 7}, {41, 7}, 0},                              // Lines that lie side by side.
        {{12, 3}, {150, 1}, 0},                             // Narrow slices.
        {{5, 37}, {23, 1}, 0},                              // Wide ones.
        {{2, 300}, {5, 1}, 0},                              // Wider than a host's strip.
        {{2, 9, 5}, {2, 33, 1}, 1}}) {
    for (const ScatterCase& c :
         variations_of(along_axis_case(shape, index_shape, axis), count, random)) {
      check_against_reference_and_host(c, tiny_tuning(random));
    }
  }
}

/// The corners of each cell of a cube of `side`^3, with the nodes and the cells in random order.
ScatterCase shuffled_mesh(const std::int64_t side, const std::int64_t components, Random& random) {
  const std::int64_t edge = side + 1;
  Extents nodes(edge * edge * edge);
  Extents cells(side * side * side);
  for (Extents* numbers : {&nodes, &cells}) {
    std::iota(numbers->begin(), numbers->end(), 0);
    random.shuffle(*numbers);
  }
  ScatterCase c = along_axis_case({edge * edge * edge, components}, {8 * side * side * side, 1}, 0);
  for (const std::int64_t cell : cells) {
    const std::int64_t first =
        (cell / side / side * edge + cell / side % side) * edge + cell % side;
    for (std::int64_t corner = 0; corner < 8; ++corner) {
      c.index.words.push_back(
          nodes[first + (corner / 4 * edge + corner / 2 % 2) * edge + corner % 2]);
    }
  }
  return c;
}

TEST_CASE("A plan matches the reference, and has the bits of a host", "[scatter][plan][quick]") {
  Random random(1);
  check_shapes(12, random);
  for (const ScatterCase& c : variations_of(shuffled_mesh(5, 2, random), 4, random)) {
    check_against_reference_and_host(c, {2, 30, false});
  }
}

TEST_CASE("A plan has the same bits where a host streams its points", "[scatter][plan][quick]") {
  Random random(5);
  for (const DType type : all_compiled_types()) {
    if (type != DType::f32 && type != DType::f64) {
      continue;
    }
    for (const Reduce reduce : reductions_of(type)) {
      for (const std::int64_t width : {1, 2, 3, 4}) {
        // Pieces of 16 cut a few of the 180 segments, and some of the 700 are empty.
        ScatterCase c = along_axis_case({random.pick<int>({180, 700}), width}, {2000, 1}, 0);
        c.numbers = Numbers::normal;
        c.type = type;
        c.options = {reduce, random.chance(0.5)};
        c.in_place = random.chance(0.5);
        c.layouts.x = c.layouts.out =
            random.pick<Layout>({Layout::row_major, Layout::column_major});
        check_against_reference_and_host(c, {4, 2, false});
      }
    }
  }
}

TEST_CASE("A plan has the same bits where a GPU stages its values", "[scatter][plan][quick]") {
  Random random(6);
  for (const ScatterCase& base :
       {along_axis_case({180}, {2000}, 0), along_axis_case({60, 3}, {500, 3}, 0)}) {
    for (ScatterCase c : variations_of(base, 10, random)) {
      c.is_gradient = false;
      c.hits = Hits::uniform;
      check_against_reference_and_host(c, {random.pick<int>({3, 6}), 2, random.chance(0.25), 6});
    }
  }
}

TEST_CASE("A plan takes every shape, option and layout", "[scatter][plan]") {
  Random random(2);
  check_shapes(60, random);
  for (int round = 0; round < 900; ++round) {
    const ScatterOp op = round % 3 == 0 ? ScatterOp::take_along_axis : ScatterOp::put_along_axis;
    check_against_reference_and_host(
        random_scatter_case(op, static_cast<int>(random.between(0, 9)), 120, random),
        tiny_tuning(random));
  }
}

TEST_CASE("A plan in a key matches the reference, and has the bits of a host",
          "[scatter][plan][quick]") {
  Random random(7);
  for (const ScatterCase& base :
       {subscript_case({40}, {any_indices({60, 8})}),
        subscript_case({40, 3}, {any_indices({50, 4})}),
        subscript_case({900, 2, 3}, {any_indices({5, 3, 4})}),  // Sparse.
        subscript_case({3, 40}, {Slice(), any_indices({50, 4})}),
        subscript_case({5, 30, 7}, {std::int64_t{2}, any_indices({90}), Slice{{}, {}, -2}})}) {
    for (const ScatterCase& c : variations_of(base, 10, random)) {
      check_against_reference_and_host(c, tiny_tuning(random));
    }
  }
}

/// Whether the key has just one tensor, and that is an index with at least one axis.
bool can_be_planned(const ScatterCase& c) {
  std::vector<const Array*> tensors;
  for (const SubscriptItem& item : c.key) {
    if (const auto* tensor = std::get_if<Array>(&item)) {
      tensors.push_back(tensor);
    }
  }
  return tensors.size() == 1 && tensors[0]->type != DType::boolean && !tensors[0]->shape.empty();
}

TEST_CASE("A plan goes with any other items of a key", "[scatter][plan]") {
  Random random(8);
  for (int checked = 0; checked < 400;) {
    const ScatterOp op = random.chance(0.3) ? ScatterOp::index_get : ScatterOp::index_put;
    const ScatterCase c =
        random_scatter_case(op, static_cast<int>(random.between(1, 6)), 120, random);
    if (can_be_planned(c)) {
      check_against_reference_and_host(c, tiny_tuning(random));
      ++checked;
    }
  }
}

TEST_CASE("A plan cuts segments of every length around its pieces", "[scatter][plan]") {
  Random random(3);
  ScatterCase runs = along_axis_case({24}, {}, 0);
  Word slot = 0;
  for (const std::int64_t length : {63, 64, 0, 65, 1, 127, 128, 129, 4095, 4096, 4097, 4161}) {
    runs.index.words.insert(runs.index.words.end(), length, slot++);
  }
  random.shuffle(runs.index.words);
  runs.index.shape = {static_cast<std::int64_t>(runs.index.words.size())};
  for (const ScatterCase& c : variations_of(runs, 12, random)) {
    check_against_reference_and_host(c, {});
  }
}

TEST_CASE("A plan has the same bits where threads share the work", "[scatter][plan]") {
  Random random(4);
  for (const ScatterCase& base :
       {shuffled_mesh(17, 1, random), along_axis_case({300, 70}, {900, 1}, 0),
        along_axis_case({3}, {40000}, 0)}) {
    for (ScatterCase c : variations_of(base, 3, random)) {
      c.numbers = Numbers::normal;
      check_against_reference_and_host(c, {impl::scatter::plan::max_piece_bits, 256, false});
    }
  }
}

}  // namespace
TEST_CASE("Long sums stay accurate through a plan", "[scatter_plan]") {
  if (!is_compiled(DType::f32)) {
    WARN("skipped: needs f32");
    return;
  }
  const SumRunner runner(plan_runner({}));
  check_crowded_sums(along_axis_case({3, 12}, {700, 1}, 0), runner);

  // Three full levels of pieces, at each of which an addition to 1 loses almost half an ulp.
  ScatterCase c = along_axis_case({1}, {1 << 18}, 0);
  c.options.reduce = Reduce::add;
  c.x = {0};
  c.value = words_of(DType::f32, 1 << 18, 1, 0x1p-23 * 31 / 63);
  check_accuracy(c, runner);
}

TEST_CASE("Means do not overflow through a plan", "[scatter_plan]") {
  for (ScatterCase c : {along_axis_case({5}, {200}, 0), along_axis_case({3, 12}, {20, 1}, 0)}) {
    for (const Summation summation : {Summation::repeatable, Summation::portable}) {
      c.summation = summation;
      check_extreme_means(c, SumRunner(plan_runner({2})));
    }
  }
}

}  // namespace kograd::test
