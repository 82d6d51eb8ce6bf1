/// \file
/// Long sums and large means in each route of the GPU engine.
#include "scatter/gpu/compensated_sum.hpp"
#include "scatter/gpu/runner.hpp"
#include "scatter/long_sums.hpp"

#include <limits>

namespace kograd::test {
namespace {

using impl::scatter::gpu::Route;
using impl::scatter::gpu::Tuning;

Tuning forcing(const Route route) {
  Tuning tuning;
  tuning.route = route;
  tuning.tile_warps = tuning.sort.warps = tuning.sort.scan_warps = tuning.elementwise_warps = 2;
  return tuning;
}

float compensated_sum(const float first, const float rest, const std::int64_t steps) {
  float total = 0;
  std::uint8_t flag = 0;
  for (std::int64_t step = 0; step < steps; ++step) {
    impl::scatter::gpu::CompensatedSum::add(total, flag, step == 0 ? first : rest);
    if (flag == 0) {
      FAIL("the cell does not count as hit");
    }
  }
  return total;
}

}  // namespace

TEST_CASE("A compensated cell is accurate for as many steps as a tile gives it", "[scatter][gpu]") {
  const std::int64_t steps = Tuning().max_compensated_steps;
  for (const float first : {1.0F, -1.0F, 0x1p-120F, 0x1p127F}) {
    for (int exponent = -34; exponent <= -15; ++exponent) {
      for (const float digits : {0.99F, -1.01F, 1.3F}) {
        const float rest = std::ldexp(first * digits, exponent);
        const double others = static_cast<double>(rest) * static_cast<double>(steps - 1);
        CAPTURE(first, rest);
        CHECK(std::abs(compensated_sum(first, rest, steps) - (first + others)) <=
              8e-6 * (std::abs(first) + std::abs(others)));
      }
    }
  }
  constexpr float infinite = std::numeric_limits<float>::infinity();
  CHECK(compensated_sum(infinite, -1, 5) == infinite);
  CHECK(compensated_sum(1, -3e38F, 5) == -infinite);
  CHECK(std::isnan(compensated_sum(infinite, -infinite, 2)));
  CHECK(compensated_sum(0x1p-149F, 0x1p-149F, 300) == 300 * 0x1p-149F);
}

TEST_CASE("Long sums stay accurate in the tiles of a GPU", "[scatter][gpu]") {
  Tuning whole = forcing(Route::line_tiles);
  whole.pieces = 1;
  check_crowded_sums(along_axis_case({3}, {9000}, 0), SumRunner(gpu_runner(whole)));
  // Lines that lie side by side get one entry from each step of a warp.
  check_crowded_sums(along_axis_case({2, 32}, {300, 32}, 0), SumRunner(gpu_runner(whole)));

  Tuning lists = forcing(Route::partition);
  lists.scratch_bytes = 1500;
  check_crowded_sums(along_axis_case({700}, {9000}, 0), SumRunner(gpu_runner(lists)));

  // One thread merges 250 pieces of 1,024 entries.
  lists.max_compensated_steps = 128;
  ScatterCase c = along_axis_case({700}, {256000}, 0);
  c.options.reduce = Reduce::add;
  c.hits = Hits::one;
  c.x.assign(700, 0);
  c.value = words_of(DType::f32, 256000, 1, lossy_term);
  check_accuracy(c, SumRunner(gpu_runner(lists)));
}

TEST_CASE("A GPU splits a tile whose cells would take too many steps", "[scatter][gpu]") {
  Tuning tuning = forcing(Route::line_tiles);
  tuning.pieces = 1;
  ScatterCase c = along_axis_case({1, 32}, {12000, 32}, 0);
  c.options.reduce = Reduce::add;
  c.x.assign(32, 0);
  // Just under half of what a correction can hold.
  c.value = words_of(DType::f32, 12000 * 32, 1, 0x1p-30 * 0.99);
  check_accuracy(c, SumRunner(gpu_runner(tuning)));
}

TEST_CASE("Long sums stay accurate in the runs of a GPU", "[scatter][gpu]") {
  ScatterCase c = along_axis_case({1}, {131071}, 0);
  c.options.reduce = Reduce::add;
  c.x = {0};
  c.value = words_of(DType::f32, 131071, 1, lossy_term);
  check_accuracy(c, SumRunner(gpu_runner(forcing(Route::segments))));
}

TEST_CASE("The gradient of a broadcast value stays accurate on a GPU", "[scatter][gpu]") {
  Tuning tuning;
  tuning.sort.scan_warps = tuning.elementwise_warps = 1;
  tuning.sum_teams = 1;
  ScatterCase c = along_axis_case({1, 32}, {24000, 1}, 0);
  c.options.reduce = Reduce::add;
  c.is_gradient = true;
  c.x_grad = Store::skip;
  c.value_shape = Extents{1, 32};
  c.out_grad = words_of(DType::f32, 32, 0.1, 0.1);
  const StoredScatter call(c);
  gpu_runner(tuning)(call.arguments(), c.summation);
  CHECK(std::abs(values_of(call.value_grad())[0] / 2400 - 1) <= 1e-5);
}

TEST_CASE("Means do not overflow in any GPU route", "[scatter][gpu]") {
  for (const Route route : {Route::line_tiles, Route::partition, Route::segments}) {
    Tuning tuning = forcing(route);
    tuning.scratch_bytes = 3000;
    tuning.tile_warps = 1;
    tuning.min_piece_entries = tuning.min_team_entries = 64;
    tuning.piece_entries_per_cell = 1;
    ScatterCase c = along_axis_case({route == Route::partition ? 300 : 5}, {1100}, 0);
    c.hits = Hits::skewed;
    for (const Summation summation : {Summation::fastest, Summation::portable}) {
      c.summation = summation;
      check_extreme_means(c, SumRunner(gpu_runner(tuning)));
    }
  }
}

}  // namespace kograd::test
