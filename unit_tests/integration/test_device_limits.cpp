/// \file
/// Every launch of every operator fits every GPU. The simulator checks each one; here it stands for
/// one GPU after another, on seeded calls of all sizes with the library's own tuning.
#include "kron/apply/case.hpp"
#include "kron/case.hpp"
#include "kron/reference.hpp"
#include "scatter/gpu/runner.hpp"
#include "scatter/plan/runners.hpp"
#include "select/gpu/launchers.hpp"
#include "support/catch.hpp"
#include "support/problem_runner.hpp"
#include "support/scatter_sweep.hpp"
#include "support/simulator/simulated_device.hpp"
#include "support/unallocated.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

namespace kograd::test {
namespace {

using namespace impl;

/// Each number of bits is equally likely. A third are powers of two, which fill teams and tiles.
std::int64_t draw_extent(const std::int64_t most, Random& random) {
  const double bits = random.uniform() * std::log2(static_cast<double>(most) + 1);
  return static_cast<std::int64_t>(std::exp2(random.chance(0.33) ? std::floor(bits) : bits));
}

void plan_selection(Random& random) {
  Unallocated place;
  const DType type = random.pick(compiled_types());
  const std::int64_t length = draw_extent(random.chance(0.7) ? 1 << 17 : 1 << 27, random);
  const std::int64_t rows = draw_extent((1 << 27) / length, random);
  const Tensor x = place(type, {rows, length}, random.chance(0.4));
  const std::int64_t targets = draw_extent(20, random);
  CAPTURE(type, rows, length, x.strides[1], targets);

  const auto maybe = [&](const Tensor& tensor) {
    return random.chance(0.5) ? std::optional(tensor) : std::nullopt;
  };
  MissingData missing;
  missing.mask = maybe(place(DType::boolean, {rows, length}));
  const bool skips = missing.mask.has_value();
  const std::vector<double> q(targets, 0.3);
  const Tensor pairs = place(DType::i64, {rows, 2});
  const Tensor pair_lists = place(DType::i64, {targets, rows, 2});
  const Tensor results = place(type, {rows});
  const Tensor result_lists = place(type, {targets, rows});
  const Gradient x_grad{Store::overwrite, place(type, {rows, length}, random.chance(0.4))};

  const SelectionRunner select =
      through([](const select::SelectProblem& problem) { launchers().as_planned(problem); });
  select(MedianArguments{"median", skips, x, results, maybe(pairs), 1, {}, missing});
  select(QuantileArguments{
      "quantile", skips, x, q, result_lists, maybe(pair_lists), 1, {Method::lower}, missing});
  const DifferentiationRunner differentiate =
      gradient_through([](const select::GradProblem& problem) { launchers().as_planned(problem); });
  const Ties ties = random.chance(0.5) ? Ties::evenly : Ties::indexed;
  differentiate(
      MedianGradArguments{"median_grad", x, pairs, results, x_grad, 1, {Mode::avg, ties}});
  differentiate(QuantileGradArguments{
      "quantile_grad", false, q, pair_lists, {}, result_lists, x_grad, 1, {Method::lower}});
}

/// Lines, slots and slices, with an index along the slots.
void plan_scatter(Random& random) {
  Unallocated place;
  const DType type = random.pick(all_compiled_types());
  const std::int64_t lines = random.chance(0.5) ? 1 : draw_extent(1 << 12, random);
  const std::int64_t slice = random.chance(0.6) ? 1 : draw_extent(1 << 8, random);
  const std::int64_t slots = draw_extent((1 << 24) / (lines * slice), random);
  const std::int64_t entries = draw_extent((1 << 24) / (lines * slice), random);
  const PutOptions options{random.pick(reductions_of(type)), random.chance(0.7)};
  const auto summation = static_cast<Summation>(random.between(0, 2));
  CAPTURE(type, lines, slots, entries, slice, options.reduce, summation);

  const bool by_columns = random.chance(0.3);
  const auto tensor = [&](const DType of, const Extents& shape) {
    return place(of, shape, by_columns != random.chance(0.1));
  };
  const auto like_x = [&] { return tensor(type, {lines, slots, slice}); };
  const auto like_points = [&] { return tensor(type, {lines, entries, slice}); };
  const Tensor index = tensor(random.chance(0.5) ? DType::i32 : DType::i64, {lines, entries, 1});
  const ScatterRunner runner = gpu_runner({}, /*defers_errors=*/random.chance(0.5));
  const auto run = [&](const ScatterArguments& call) { runner(call, summation); };

  const Value value = random.chance(0.1) ? Value(HostScalar()) : like_points();
  run(PutAlongAxisArguments{like_x(), index, value, like_x(), 1, options});
  run(TakeAlongAxisArguments{like_x(), index, like_points(), 1, {}});
  run(IndexGetArguments{like_x(),
                        {tensor(DType::boolean, {lines, slots})},
                        tensor(type, {std::min(entries, slots), slice})});
  run(IndexGetArguments{like_x(),
                        {tensor(DType::boolean, {lines}), tensor(DType::i64, {entries})},
                        tensor(type, {entries, slice})});
  if (is_floating(type)) {
    const Tensor values = random.chance(0.2) ? tensor(type, {1, 1, slice}) : like_points();
    const Gradient value_grad{Store::overwrite,
                              tensor(type, {values.shape.extents, values.shape.extents + 3})};
    run(PutAlongAxisGradArguments{
        like_x(), index, values, like_x(), {Store::overwrite, like_x()}, value_grad, 1, options});
    run(TakeAlongAxisGradArguments{index, like_points(), {Store::overwrite, like_x()}, 1, {}});
  }
}

void plan_kron(Random& random) {
  Unallocated place;
  const DType type = random.pick(kron_types());
  const Extents x{draw_extent(100, random), draw_extent(1000, random)};
  const Extents y{draw_extent(100, random), draw_extent(1000, random)};
  CAPTURE(type, x, y);
  const Tensor out = place(type, kron_shape(x, y), random.chance(0.3));
  const KronRunner runner = gpu_kron({});
  runner.forward({place(type, x), place(type, y), out});
  runner.gradient({place(type, x),
                   place(type, y),
                   out,
                   {Store::overwrite, place(type, x)},
                   {Store::overwrite, place(type, y)}});
}

void plan_kron_apply(Random& random) {
  Unallocated place;
  const DType type = random.pick(apply_types());
  KronApplyGradArguments call{};
  Extents x{1, 1};
  Extents out{1, 1};
  for (std::int64_t left = 1 << 18; left > 1 && call.factors.size() < 6;) {
    const std::int64_t side = draw_extent(std::min<std::int64_t>(left, 100), random);
    const Extents shape{side, random.chance(0.7) ? side : draw_extent(side, random)};
    call.factors.push_back({place(type, shape)});
    call.factor_grads.push_back({Store::overwrite, place(type, shape)});
    out[0] *= shape[0];
    x[0] *= shape[1];
    left /= side;
  }
  x[1] = out[1] = draw_extent((1 << 22) / out[0], random);
  CAPTURE(type, x, out);
  const bool by_columns = random.chance(0.5);
  call.x = place(type, x, by_columns);
  call.out_grad = place(type, out, by_columns);
  call.x_grad = {Store::overwrite, place(type, x, by_columns)};
  const ApplyRunner runner = gpu_kron_apply({});
  runner.forward({call.factors, *call.x, call.out_grad, {}});
  runner.gradient(call);
}

/// The host reads what the kernels of a plan's build leave, so these run. They sort with whole
/// teams.
void run_scatter_plans(Random& random) {
  for (const std::int64_t slots : {3, 700}) {
    for (const ScatterCase& c : variations_of(along_axis_case({slots}, {4200}, 0), 1, random)) {
      check_scatter(c, plan_runner({}, {}));
    }
  }
}

std::set<std::string> kernels_never_launched() {
  std::set<std::string> names;
  for (const KernelRecord& kernel : all_kernels()) {
    names.insert(kernel.name);
  }
  for (const KernelRecord& kernel : all_kernels()) {
    if (kernel.was_launched) {
      names.erase(kernel.name);
    }
  }
  return names;
}

TEST_CASE("every launch fits every GPU", "[gpu][limits]") {
  // A GPU also runs code for an earlier architecture, as a T4 does that of a V100.
  const std::pair<GpuModel, GpuModel> devices[] = {
      {v100, v100}, {t4, t4},     {t4, v100},   {a100, a100},     {l4, l4},
      {l4, a100},   {h100, h100}, {b200, b200}, {mi250x, mi250x}, {minimal_gpu, minimal_gpu}};
  Random random(1);
  for (const auto& [model, compiled_for] : devices) {
    INFO(model.name << ", compiled for " << compiled_for.name);
    for (KernelRecord& kernel : all_kernels()) {
      kernel.was_launched = false;
    }
    const Simulating simulating({model, compiled_for});
    run_scatter_plans(random);
    simulated_device().runs_kernels = false;
    for (int call = 0; call < 10000; ++call) {
      plan_selection(random);
      plan_scatter(random);
      plan_kron(random);
      plan_kron_apply(random);
    }
    CHECK(kernels_never_launched() == std::set<std::string>());
  }
}

TEST_CASE("the simulator refuses the launches that Kokkos would", "[gpu][limits][quick]") {
  KernelRecord two_teams{"", 256, 48};
  KernelRecord one_team{"", 256, 64};
  const Simulating simulating({t4, h100});
  CHECK_NOTHROW(check_launch("", one_team, 256, 44000));
  CHECK_NOTHROW(check_launch("", two_teams, 256, 30000));
  CHECK_THROWS_AS(check_launch("", two_teams, 256, 31000), std::runtime_error);
  CHECK_THROWS_AS(check_launch("", one_team, 256, 48000), std::runtime_error);
  CHECK_THROWS_AS(check_launch("", one_team, 512, 0), std::runtime_error);
}

TEST_CASE("launch bounds leave a kernel its registers, and no more", "[gpu][limits][quick]") {
  for (const int registers : {32, 40, 48, 64, 72, 80, 96, 128, 168}) {
    const auto [threads, teams] = h100.device().compiled_for.bounds(128, registers);
    CHECK(h100.registers / (threads * teams) / 8 * 8 == registers);
    CHECK(teams == (registers < 64 ? 2 : 1));
  }
}

}  // namespace
}  // namespace kograd::test
