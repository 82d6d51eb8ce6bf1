/// \file
/// Plans, `kron_apply` and `sparse_kron` past 32 bits. The other operators have such tests in their
/// own folders.
#include "integration/guest/operands.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/repeated_array.hpp"

#include <cmath>
#include <vector>

namespace kograd::test {
namespace {

using namespace impl;

constexpr DType i8 = DType::i8;
constexpr DType f32 = DType::f32;

Gradient into(const Tensor& tensor) { return {Gradient::Store::overwrite, tensor}; }

/// Floats past 2^32 take up to 55 GB, so a host tries only the tests themselves, on fewer.
std::int64_t large_count_of_floats() { return backend_is_gpu() ? large_count() : 1 << 20; }

TEST_CASE("a plan reaches targets past 32 bits", "[scatter][plan][large]") {
  const std::int64_t far = large_count() + 5;
  const auto ones_but = [&](const Word at_7, const Word at_far) {
    return Repetition{filled_array(i8, {1}, 1), 0, far + 1000, {{7, at_7}, {far, at_far}}};
  };
  const Caller call;
  const RepeatedArray x(ones_but(2, 3));
  const StoredArray index(Array{DType::i64, {3}, {Word(far), 7, Word(far)}});
  const PlanHandle plan = call(ScatterPlanArguments{index.tensor(), x.tensor().shape, 0}).plan;
  const auto run = [&](const ScatterArguments& any) { call(PlannedArguments{any, plan}); };
  const StoredArray value(make_array(i8, {3}, {10, 20, 30}));

  run(PutAlongAxisArguments{x.tensor(), {}, value.tensor(), x.tensor(), 0, {Reduce::add}});
  CHECK(x.difference_from(ones_but(22, 43)) == "");
  run(TakeAlongAxisArguments{x.tensor(), {}, value.tensor(), 0, {}});
  CHECK(value.difference_from(make_array(i8, {3}, {43, 22, 43})) == "");
  run(TakeAlongAxisGradArguments{{}, value.tensor(), {Gradient::Store::add, x.tensor()}, 0, {}});
  CHECK(x.difference_from(ones_but(44, 129)) == "");
  run(PutAlongAxisGradArguments{
      {}, {}, {}, x.tensor(), into(x.tensor()), into(value.tensor()), 0, {}});
  CHECK(x.difference_from(ones_but(0, 0)) == "");
  CHECK(value.difference_from(Array{i8, {3}, {0, 44, 129}}) == "");
}

TEST_CASE("a plan has more points than 32 bits count", "[scatter][plan][large]") {
  // Entry `e` moves a row to target `e % targets`. The rows are long, so the plan is small.
  constexpr std::int64_t targets = 3;
  constexpr std::int64_t width = 4099;
  const std::int64_t turns = large_count() / (targets * width) / 2 * 2 + 3;  // Odd.
  const Caller call;
  const RepeatedArray index({Array{DType::i32, {1, targets}, {0, 1, 2}}, 0, turns});
  Random random(1);
  Array rows = filled_array(i8, {1, targets, width});
  Array sums = rows;
  for (std::size_t i = 0; i < rows.words.size(); ++i) {
    rows.words[i] = truncate(i8, random.bits());
    sums.words[i] = truncate(i8, rows.words[i] * turns);
  }
  const StoredArray stored_x(rows);
  const StoredArray stored_out(poisoned_array(i8, rows.shape));
  const RepeatedArray stored_points(poisoned_like({rows, 0, turns}));
  const Tensor x = viewed(stored_x.tensor(), {targets, width});
  const Tensor out = viewed(stored_out.tensor(), {targets, width});
  const Tensor points = viewed(stored_points.tensor(), {turns * targets, width});
  const PlanHandle plan =
      call(ScatterPlanArguments{viewed(index.tensor(), {turns * targets, 1}), x.shape, 0}).plan;
  const auto run = [&](const ScatterArguments& any) { call(PlannedArguments{any, plan}); };

  run(TakeAlongAxisArguments{x, {}, points, 0, {}});
  CHECK(stored_points.difference_from({rows, 0, turns}) == "");
  run(TakeAlongAxisGradArguments{{}, points, into(out), 0, {}});
  CHECK(stored_out.difference_from(sums) == "");
  run(PutAlongAxisGradArguments{{}, {}, {}, out, {}, into(points), 0, {Reduce::add}});
  CHECK(stored_points.difference_from({sums, 0, turns}) == "");
  run(PutAlongAxisArguments{out, {}, points, x, 0, {}});
  CHECK(stored_x.difference_from(sums) == "");
}

/// Each factor shifts its coordinate by one, cyclically. So K permutes the few elements of `x` that
/// are not 0, and with `out` for `out_grad`, `x_grad` is `x`.
void check_shifts(const Extents& sides, const std::int64_t batch, const bool with_factor_grads) {
  CAPTURE(sides, batch);
  const std::int64_t length = count_elements(sides);
  const std::int64_t total = length * batch;
  Repetition data{filled_array(f32, {1}), 0, total};
  Repetition shifted = data;
  std::vector<Array> shifts;
  std::vector<Array> gradients;
  for (const std::int64_t side : sides) {
    gradients.push_back(filled_array(f32, {side, side}));
    Array& shift = shifts.emplace_back(gradients.back());
    for (std::int64_t column = 0; column < side; ++column) {
      shift.words[(column + 1) % side * side + column] = from_double(f32, 1);
    }
  }
  // With a batch, these lie in different vectors, and so do not meet in a factor's gradient.
  double value = 1;
  for (const std::int64_t offset : {std::int64_t{77}, total / 2 + 9, total - 123}) {
    std::int64_t moved = offset - offset % length;
    std::int64_t stride = length;
    for (std::size_t factor = 0; factor < sides.size(); ++factor) {
      const std::int64_t side = sides[factor];
      const std::int64_t column = offset / (stride /= side) % side;
      moved += (column + 1) % side * stride;
      Word& sum = gradients[factor].words[(column + 1) % side * side + column];
      sum = add(f32, sum, from_double(f32, value * value));
    }
    data.exceptions[offset] = shifted.exceptions[moved] = from_double(f32, value++);
  }

  Operands make;
  std::vector<KronFactor<Tensor>> factors;
  std::vector<StoredArray> found;
  std::vector<Gradient> factor_grads;
  for (const Array& shift : shifts) {
    factors.push_back({make.constant(shift)});
    if (with_factor_grads) {
      factor_grads.push_back(into(found.emplace_back(poisoned_array(f32, shift.shape)).tensor()));
    }
  }
  const auto vectors = [&](const RepeatedArray& array) {
    return viewed(array.tensor(), {batch, length});
  };
  const Caller call;
  const RepeatedArray x(data);
  const RepeatedArray out(poisoned_like(data));
  call(KronApplyArguments{factors, vectors(x), vectors(out), {1}});
  CHECK(out.difference_from(shifted) == "");
  const RepeatedArray x_grad(poisoned_like(data));
  call(KronApplyGradArguments{
      factors, vectors(x), vectors(out), factor_grads, into(vectors(x_grad)), {1}});
  CHECK(x_grad.difference_from(data) == "");
  for (std::size_t factor = 0; factor < found.size(); ++factor) {
    CHECK(values_of(found[factor].current()) == values_of(gradients[factor]));
  }
}

TEST_CASE("kron_apply has more elements than 32 bits count", "[kron_apply][large]") {
  const std::int64_t count = large_count_of_floats();
  check_shifts({16, 16, 16}, count / 4096 + 3, true);
  check_shifts({80, 64}, count / 5120 + 3, true);
  // The gradients of its factors would keep several copies of one such vector.
  Extents sides{17};
  while (count_elements(sides) < count) {
    sides.push_back(16);
  }
  check_shifts(sides, 1, false);
}

template <class Element>
Element element_at(const Tensor& array, const std::int64_t place) {
  Element element{};
  backend_memory().copy_out(&element, static_cast<Element*>(array.data) + place, sizeof(element));
  return element;
}

TEST_CASE("sparse_kron has more entries than 32 bits count", "[sparse_kron][large]") {
  if (!can_call_sparse_kron()) {
    WARN("skipped: this executable has no sparse_kron");
    return;
  }
  // Row `i` has the columns `i` and `i + 1`.
  const std::int64_t rows = static_cast<std::int64_t>(std::sqrt(large_count_of_floats())) / 2 + 20;
  const std::int64_t count = 2 * rows;
  Random random(1);
  Array row_map = filled_array(DType::i64, {rows + 1});
  Array columns = filled_array(DType::i32, {count});
  std::vector<double> values(count);
  double squares = 0;
  for (std::int64_t entry = 0; entry < count; ++entry) {
    row_map.words[entry / 2 + 1] = entry + 1;
    columns.words[entry] = (entry + 1) / 2;
    values[entry] = static_cast<double>(random.between(1, 4));
    squares += values[entry] * values[entry];
  }
  Operands make;
  const SparseTensors a{make.constant(row_map), make.constant(columns),
                        make.constant(make_array(f32, {count}, values)),
                        static_cast<int>(rows + 1)};
  const Caller call;
  const Returned product = call(SparseKronArguments{a, a});
  const std::vector<Tensor>& arrays = product.arrays;
  CHECK(element_at<std::int64_t>(arrays[0], rows * rows) == count * count);
  for (std::int64_t sample = 0; sample < 300; ++sample) {
    const std::int64_t entry = count * count - 1 - sample * (count * count / 300 - sample % 7);
    const std::int64_t row = entry / 4;
    const std::int64_t in_a = row / rows * 2 + entry / 2 % 2;
    const std::int64_t in_b = row % rows * 2 + entry % 2;
    CAPTURE(entry);
    CHECK(element_at<std::int64_t>(arrays[0], row) == 4 * row);
    CHECK(element_at<int>(arrays[1], entry) == (in_a + 1) / 2 * (rows + 1) + (in_b + 1) / 2);
    CHECK(element_at<float>(arrays[2], entry) == values[in_a] * values[in_b]);
  }

  // With the product for out_grad, a gradient is its factor times the other's sum of squares.
  const StoredArray a_grad(filled_array(f32, {count}));
  const StoredArray b_grad(poisoned_array(f32, {count}));
  call(SparseKronGradArguments{{a, a}, arrays[2], a_grad.tensor(), b_grad.tensor()});
  for (double& value : values) {
    value *= squares;
  }
  CHECK(a_grad.difference_from(make_array(f32, {count}, values)) == "");
  CHECK(b_grad.difference_from(make_array(f32, {count}, values)) == "");
}

}  // namespace
}  // namespace kograd::test
