/// \file
/// Each route of the GPU engine, forced, with thresholds so low that small tensors cross them all.
#include "scatter/gpu/launch_log.hpp"
#include "support/catch.hpp"
#include "support/scatter_sweep.hpp"
#include "support/thrown.hpp"

#include <stdexcept>
#include <string>
#include <tuple>

namespace kograd::test {
namespace {

using impl::scatter::gpu::Route;
using impl::scatter::gpu::Tuning;

constexpr Route routes[] = {Route::direct, Route::line_tiles, Route::partition, Route::segments};

Tuning tiny_tuning(const Route route, Random& random) {
  Tuning tuning;
  tuning.route = route;
  tuning.sort.scan_warps = tuning.elementwise_warps = 1 << random.between(0, 1);
  tuning.tile_warps = 1 << random.between(0, 2);
  tuning.scatter_bytes_per_warp = tuning.grad_bytes_per_warp = 400;
  tuning.max_points_of_small_call = 0;
  tuning.sort.warps = 1 << random.between(0, 2);
  tuning.scratch_bytes = random.chance(0.5) ? 1500 : 6000;
  tuning.pieces = random.chance(0.5) ? 1 : 64;
  tuning.min_piece_entries = 64;
  tuning.piece_entries_per_cell = 1;
  tuning.sort.digit_bits = static_cast<int>(random.between(3, 7));
  tuning.has_wide_keys = random.chance(0.25);
  tuning.counting_teams = tuning.sort.counting_teams = 3;
  tuning.cache_bytes = random.chance(0.5) ? 500 : 1 << 20;
  tuning.max_parts_side_by_side = random.chance(0.5) ? 0 : 1000;
  tuning.min_copied_slice_bytes = random.chance(0.7) ? 0 : 1 << 20;
  tuning.min_points_to_gather_grads = random.chance(0.5) ? 0 : 1 << 20;
  tuning.min_team_entries = 32;
  tuning.max_piece_bytes_per_entry = random.chance(0.5) ? 8 : 1000;
  tuning.min_teams = random.chance(0.5) ? 1 : 16;
  tuning.min_run_bytes = random.chance(0.5) ? 0 : 256;
  tuning.max_bytes_per_point = 1000;
  tuning.min_atomic_add_teams = 2;
  tuning.max_atomic_add_rounds = 3;
  tuning.check_teams = 24;
  tuning.block_bits = 2;
  tuning.sum_teams = 8;
  tuning.min_sum_strips = 1;
  return tuning;
}

/// The simulator takes a thousand times as long as a GPU.
int rounds(const int when_simulated, const bool is_quick) {
  return backend_is_gpu() && !is_quick ? 12 * when_simulated : when_simulated;
}

/// Every route that is forced here applies only to packed tensors, or is at its best with them.
ScatterCase packed(ScatterCase c, Random& random) {
  const Layout layout = random.chance(0.5) ? Layout::row_major : Layout::column_major;
  c.layouts = {layout, layout, layout, layout, layout, layout};
  return c;
}

/// Some variations have types or layouts that the route does not take.
void check_variations(const ScatterCase& base, const Route route, const int count, Random& random) {
  LaunchLog log;
  INFO("route " << static_cast<int>(route) << ", " << describe(base));
  for (const ScatterCase& c : variations_of(base, count, random)) {
    const Tuning tuning = tiny_tuning(route, random);
    log.check(random.chance(0.5) ? packed(c, random) : c, tuning);
  }
  if (route == Route::direct || route == Route::automatic) {
    CHECK(log.calls(route) > 0);
  } else {
    CHECK(log.calls(route) > log.calls_off(route));
  }
}

/// Forward and backward, under every reduction, and in each way to store. All calls must take the
/// forced route, and among them launch `kernels`.
void check_every_reduction(ScatterCase c, const Tuning& tuning, Random& random,
                           const Kernels& kernels = {}) {
  LaunchLog log;
  const std::vector<DType> types = compiled_types();
  for (int round = 0; round < 4; ++round) {
    c.type = types[random.between(0, static_cast<std::int64_t>(types.size()) - 1)];
    c.is_gradient = round > 0;
    c.in_place = round == 2 || (round == 0 && random.chance(0.5));
    c.x_grad = c.value_grad = round == 3 ? Store::add : Store::overwrite;
    for (const Reduce reduce : reductions_of(c.type)) {
      c.options.reduce = reduce;
      c.options.include_self = random.chance(0.7);
      c.hits = random.chance(0.5) ? Hits::uniform : Hits::skewed;
      c.seed = random.between(1, 1 << 20);
      log.check(c, tuning);
    }
  }
  log.expect_only(tuning.route);
  log.expect_kernels(kernels);
}

void check_routes(const bool is_quick) {
  Random random(is_quick ? 1 : 2);
  const int count = rounds(16, is_quick);
  for (const auto& [shape, index_shape, axis] :
       {std::tuple<Extents, Extents, int>{{40, 9}, {40, 7}, 1},
        {{11, 37}, {21, 37}, 0},
        {{3, 100}, {3, 700}, 1},
        {{5, 3}, {600, 3}, 0},
        {{2, 600}, {2, 300}, 1},
        {{7}, {3000}, 0},
        {{2, 20, 5}, {2, 33, 1}, 1}}) {
    check_variations(along_axis_case(shape, index_shape, axis), Route::line_tiles, count, random);
  }
  for (const Route route : {Route::partition, Route::segments}) {
    check_variations(along_axis_case({900}, {2500}, 0), route, 2 * count, random);
    check_variations(along_axis_case({50, 9}, {70, 9}, 0), route, count, random);
    check_variations(subscript_case({30, 41}, {any_indices({900}), any_indices({900})}), route,
                     count, random);
    check_variations(subscript_case({4, 5}, {any_indices({1300}), any_indices({1300})}), route,
                     count, random);
  }
  check_variations(along_axis_case({70, 131}, {9, 131}, 0), Route::partition, 3 * count, random);
  check_variations(along_axis_case({12, 45}, {90, 1}, 0), Route::segments, 2 * count, random);
  check_variations(along_axis_case({11, 60}, {1, 50}, 1), Route::segments, count, random);
  check_variations(subscript_case({9, 300}, {any_indices({20})}), Route::direct, count, random);
  check_variations(subscript_case({50, 61}, {any_mask({50, 61})}), Route::automatic, count, random);
}

}  // namespace

TEST_CASE("Every GPU route matches the reference", "[scatter][gpu][quick]") { check_routes(true); }

TEST_CASE("Every GPU route matches the reference on more cases", "[scatter][gpu]") {
  if (backend_is_gpu()) {
    check_routes(false);
  }
  Random random(3);
  for (int round = 0; round < rounds(800, false); ++round) {
    const auto op = static_cast<ScatterOp>(random.between(0, 3));
    const ScatterCase c =
        random_scatter_case(op, static_cast<int>(random.between(0, 9)), 200, random);
    check_scatter(c, gpu_runner(tiny_tuning(routes[round % 4], random)));
  }
}

TEST_CASE("A route works on transposed copies of its operands", "[scatter][gpu][quick]") {
  Random random(8);
  Tuning tuning = tiny_tuning(Route::line_tiles, random);
  tuning.max_parts_side_by_side = 0;
  tuning.min_copied_slice_bytes = 0;
  tuning.max_copied_bytes_per_point = 1000;
  check_every_reduction(along_axis_case({19, 2, 21}, {35, 2, 21}, 0), tuning, random,
                        {"transpose"});
  tuning.route = Route::segments;
  check_every_reduction(along_axis_case({2, 19, 21}, {2, 1, 35}, 2), tuning, random, {"transpose"});

  // Half of these tensors start in the middle of an 8-byte word.
  ScatterCase c = along_axis_case({19, 21}, {35, 21}, 0);
  const Layout offset = Layout::offset;
  c.type = is_compiled(DType::c64) ? DType::c64 : compiled_types().front();
  c.options.reduce = Reduce::mul;
  c.layouts = {offset, offset, offset, offset, offset, offset};
  tuning.route = Route::line_tiles;
  LaunchLog log;
  for (c.seed = 1; c.seed <= 8; ++c.seed) {
    c.is_gradient = c.seed % 2 == 0;
    log.check(c, tuning);
  }
  log.expect_only(Route::line_tiles);
  log.expect_kernels({"transpose"});
}

TEST_CASE("Crowded tiles give their points gradients, directly or through a table",
          "[scatter][gpu][quick]") {
  Random random(9);
  Tuning tuning = tiny_tuning(Route::line_tiles, random);
  tuning.scratch_bytes = 1500;
  tuning.tile_warps = 1;
  tuning.pieces = 64;
  check_every_reduction(along_axis_case({2, 30}, {2, 1100}, 1), tuning, random,
                        {"merge_pieces", "grad_pieces"});
  tuning.route = Route::partition;
  tuning.cache_bytes = 1 << 20;
  tuning.min_points_to_gather_grads = 2;
  check_every_reduction(along_axis_case({400}, {1500}, 0), tuning, random,
                        {"merge_pieces", "gather_target_grads"});
}

TEST_CASE("A partition works on packed copies of operands with gaps or in other orders",
          "[scatter][gpu][quick]") {
  Random random(12);
  Tuning tuning = tiny_tuning(Route::partition, random);
  tuning.scratch_bytes = 1500;
  const Layout gaps = Layout::padded;
  const Layout rows = Layout::row_major;
  const Layout columns = Layout::column_major;
  for (const ScatterLayouts& layouts : {ScatterLayouts{gaps, gaps, gaps, gaps, gaps, gaps},
                                        {columns, rows, columns, rows, Layout::scrambled, rows}}) {
    ScatterCase c = along_axis_case({3, 90}, {3, 110}, 1);
    c.layouts = layouts;
    check_every_reduction(c, tuning, random, {"find_lists"});
  }
}

TEST_CASE("Short lines are grouped along a slower axis than their fastest",
          "[scatter][gpu][quick]") {
  Random random(13);
  const Tuning tuning = tiny_tuning(Route::line_tiles, random);
  check_every_reduction(along_axis_case({2, 37, 3, 2}, {2, 37, 2, 2}, 2), tuning, random);
  check_every_reduction(along_axis_case({70, 2, 3}, {1, 4, 1}, 1), tuning, random);
}

TEST_CASE("Integer sums by atomics match the reference, however crowded their targets",
          "[scatter][gpu][quick]") {
  Random random(10);
  for (const DType type : compiled_types()) {
    if (type != DType::i32 && type != DType::i64) {
      continue;
    }
    for (const ScatterCase& shapes :
         {along_axis_case({900}, {2500}, 0), along_axis_case({3}, {2500}, 0),
          along_axis_case({40, 3}, {700, 1}, 0),
          subscript_case({30, 41}, {any_indices({1500}), any_indices({1500})})}) {
      for (const Hits hits : {Hits::uniform, Hits::skewed}) {
        ScatterCase c = packed(shapes, random);
        c.type = type;
        c.options.reduce = Reduce::add;
        c.hits = hits;
        c.numbers = Numbers::special;
        c.has_negative_indices = true;
        c.in_place = random.chance(0.5);
        c.layouts.out = random.chance(0.5) ? Layout::reversed : c.layouts.out;
        LaunchLog log;
        log.check(c, tiny_tuning(Route::direct, random));
        log.expect_kernels({"atomic_add"});
      }
    }
  }
}

TEST_CASE("A GPU lists masks of any density and layout", "[scatter][gpu][quick]") {
  Random random(11);
  for (const Extents& shape : {Extents{67, 131}, Extents{5, 33, 41}}) {
    const std::int64_t size = count_elements(shape);
    for (const Layout layout : {Layout::row_major, Layout::column_major, Layout::offset}) {
      for (const std::int64_t count : {std::int64_t{2}, size / 20, size / 8, size / 2, size}) {
        ScatterCase c = subscript_case(shape, {any_mask(shape)});
        c.op = ScatterOp::index_get;
        c.type = compiled_types().front();
        c.true_count = count;
        c.layouts.index = layout;
        check_scatter(c, gpu_runner(tiny_tuning(Route::automatic, random)));
      }
    }
  }
}

TEST_CASE("A gather from lines that lie side by side matches the reference",
          "[scatter][gpu][quick]") {
  for (const std::int64_t lines : {513, 768, 1000}) {
    ScatterCase c = along_axis_case({2, 4, lines}, {2, 3, lines}, 1);
    c.op = ScatterOp::take_along_axis;
    c.type = compiled_types().front();
    check_scatter(c, gpu_runner({}));
  }
}

TEST_CASE("A partition finds the winners of a scalar among lines that lie side by side",
          "[scatter][gpu][quick]") {
  Random random(6);
  ScatterCase c = along_axis_case({200, 131}, {9, 131}, 0);
  c.type = compiled_types().front();
  c.is_gradient = true;
  c.hits = Hits::skewed;
  c.value_form = ValueForm::stretched;
  c.value_shape = Extents{1, 131};
  Tuning tuning = tiny_tuning(Route::partition, random);
  tuning.scratch_bytes = 1500;
  LaunchLog log;
  log.check(c, tuning);
  log.expect_only(Route::partition);
}

TEST_CASE("A portable sum leaves the bits of a signalling NaN that nothing hits",
          "[scatter][gpu][quick]") {
  Random random(7);
  for (const DType type : compiled_types()) {
    if (!is_floating(type)) {
      continue;
    }
    ScatterCase c = along_axis_case({6}, {1}, 0);
    c.type = type;
    c.options.reduce = Reduce::add;
    c.summation = Summation::portable;
    c.x = std::vector<Word>(6, sign_bit(type) | infinity(type) | 1);
    for (const Route route : routes) {
      check_scatter(c, gpu_runner(tiny_tuning(route, random)));
    }
  }
}

TEST_CASE("The GPU stretches one true element, and refuses any other wrong count",
          "[scatter][gpu][quick]") {
  Random random(5);
  ScatterCase c = subscript_case({700, 9}, {any_mask({700}), any_indices({300})});
  c.type = compiled_types().front();
  c.in_place = true;
  for (const std::int64_t true_count : {1, 300}) {
    c.true_count = true_count;
    check_scatter(c, gpu_runner(tiny_tuning(Route::automatic, random)));
  }
  for (const Route route : routes) {
    StoredScatter stored(c);
    for (std::int64_t position = 0; position < 700; ++position) {
      stored.spoil(0, position, position % 2);
    }
    const ScatterRunner run = gpu_runner(tiny_tuning(route, random));
    CHECK(thrown<std::out_of_range>([&] { run(stored.arguments(), c.summation); }) ==
          "kograd::test: item 0 of the key is a mask with 350 true elements, but the other shapes "
          "need 300");
    CHECK(stored.damage().empty());
  }
}

TEST_CASE("Every GPU route finds the first bad index, and spares what is updated in place",
          "[scatter][gpu][quick]") {
  Random random(4);
  for (const Route route : routes) {
    for (int round = 0; round < 8; ++round) {
      ScatterCase c = along_axis_case({2, 300}, {2, 400}, 1);
      c.type = compiled_types().front();
      c.options.reduce = round % 2 == 0 ? Reduce::assign : Reduce::add;
      c.value_form = route == Route::direct ? ValueForm::scalar : ValueForm::full;
      c.is_gradient = round / 2 % 2 == 1;
      c.in_place = round / 4 == 1;
      const bool defers = round == 5;
      INFO("route " << static_cast<int>(route) << ", " << describe(c));
      StoredScatter stored(c);
      stored.spoil(-1, 777, 300);
      stored.spoil(-1, 411, -301);
      const ScatterRunner run = gpu_runner(tiny_tuning(route, random), defers);
      CHECK(thrown<std::out_of_range>([&] { run(stored.arguments(), c.summation); }) ==
            "kograd::test: index holds -301 at row-major position 411, which is out of range for "
            "extent 300");
      CHECK(stored.damage(defers).empty());
    }
  }
}

}  // namespace kograd::test
