/// \file
/// Each regime for CPUs, forced in turn, against the reference.
#include "select/host/forced.hpp"
#include "select/ranks.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace kograd::test {
namespace {

using namespace impl::select::host;

/// Every pattern with every type, in rows of `length`.
void check_all_data(const std::int64_t length, const std::int64_t rows, const Forced& tuning) {
  Sweep sweep{{length}, static_cast<int>(all_patterns().size()), {rows}};
  for (const DType type : compiled_types()) {
    sweep.types = {type};
    ++sweep.seed;
    check_forward_sweep(sweep, tuning);
  }
}

TEST_CASE("networks select in short rows", "[host]") {
  Sweep sweep{Extents(max_short_length), 4};
  std::iota(sweep.lengths.begin(), sweep.lengths.end(), 1);
  check_forward_sweep(sweep, in_short_rows(finely_divided()));
  check_all_data(10, 37, in_short_rows(finely_divided()));
  check_forward_sweep({{1, 2, 3, 8, 31}, 12, lengths_around({max_tile_rows, 2 * max_tile_rows})},
                      in_short_rows(finely_divided()));
}

TEST_CASE("short rows store negative subnormals a vector at a time", "[host]") {
  for (const DType type : {DType::f32, DType::f64}) {
    Case c;
    c.type = type;
    c.shape = {64, 3};
    c.axes = Extents{1};
    c.pattern = Pattern::subnormals;
    if (is_compiled(type)) {
      check_selection(c, forward_with(in_short_rows()));
    }
  }
}

TEST_CASE("short rows interpolate a vector at a time", "[host]") { check_vector_results(); }

TEST_CASE("merges sort longer rows", "[host]") {
  // Each power of two adds a merge, whose layers divide into passes in another way.
  Sweep sweep{lengths_around({144, 256, 512, 1024, 2048}), 3, {9, 17, 33}};
  sweep.max_elements = 1 << 15;
  check_forward_sweep(sweep, network_only());
  check_forward_sweep({lengths_around({130, 192, 384}), 2, {17}}, network_only());
  check_selection_sweep({{200}, 8, lengths_around({max_tile_rows / 4})}, network_only());
}

TEST_CASE("each regime serves any selection", "[host][quick]") {
  Forced misses = sample_only();
  misses.bracket_deviations = 0;
  for (const Forced& tuning : {network_only(), pivot_only(), sample_only(), misses}) {
    check_selection_sweep({{9, 300}, 6, {9, 17}}, tuning);
  }
}

TEST_CASE("the greatest integers stay apart from each other and from missing ones", "[host]") {
  const Forced tuning = GENERATE(Forced(), pivot_only(), sample_only());
  const std::int64_t length = GENERATE(7, 700);
  Random random(length);
  for (const DType type : {DType::i32, DType::i64}) {
    const std::int64_t greatest = type == DType::i32 ? INT32_MAX : INT64_MAX;
    for (int variant = 0; variant < 8 && is_compiled(type); ++variant) {
      Case c = quantiles_of(9, length, {0, 0.2, 0.4, 0.5, 0.6, 0.8, 1});
      c.type = type;
      c.statistic = variant % 2 == 0 ? Statistic::quantile : Statistic::median;
      c.skip_nan = c.with_index = c.with_count = true;
      c.fill = greatest - variant / 2;
      for (std::int64_t i = 0; i < 9 * length; ++i) {
        c.words.push_back(greatest - random.between(0, 3));
      }
      check_selection(c, forward_with(tuning));
    }
  }
}

TEST_CASE("pivot select takes rows that fit the cache", "[host]") {
  const Extents lengths = lengths_around(
      {2, 8, search_sample_size, search_finish_size, 3 * search_finish_size, 256, 1024, 4096});
  Sweep sweep{lengths, 10};
  sweep.max_elements = 1 << 14;
  check_forward_sweep(sweep, pivot_only());
  check_all_data(500, 5, pivot_only());
  check_forward_sweep({{40, 130}, 12, {127, 128, 129, 250}}, pivot_only());
  check_forward_sweep({{20001}, 6}, pivot_only());
}

TEST_CASE("many queries partition the keys of pivot select", "[host]") {
  Forced tuning = pivot_only();
  tuning.unsplit_queries = GENERATE(0, 1, impl::select::RankRule::max_queries);
  check_selection_sweep({{2, 31, least_guessed_count + 1, 1500}, 12, {1, 3}}, tuning);
}

TEST_CASE("a search ends without sampling", "[host]") {
  Forced tuning = pivot_only();
  tuning.max_stalled_rounds = 0;
  check_all_data(300, 3, tuning);
}

TEST_CASE("sample select takes long rows", "[host]") {
  Sweep sweep{lengths_around({2, 16, 64, filter_steps, 2 * filter_steps, 2048}), 10};
  sweep.max_elements = 1 << 14;
  check_forward_sweep(sweep, sample_only());
  check_all_data(1500, 2, sample_only());
  check_forward_sweep({lengths_around({max_segments * filter_steps}), 3}, sample_only());
}

TEST_CASE("sample select falls back on radix select", "[host]") {
  Forced tuning = sample_only();
  SECTION("when the bracket misses") { tuning.bracket_deviations = 0; }
  SECTION("when the candidates overflow") { tuning.candidate_room = 0.2; }
  check_all_data(1100, 2, tuning);
  check_forward_sweep({{1, 2, 257, 5000}, 8, {1, 3, 17}}, tuning);
}

TEST_CASE("rows take turns in a small workspace", "[host]") {
  Forced tuning = GENERATE(pivot_only(), sample_only());
  tuning.least_workspace_bytes = GENERATE(1, 20'000);
  check_forward_sweep({{700, 3000}, 10, {1, 5, 40}}, tuning);
}

TEST_CASE("rows around the thresholds between regimes match", "[host]") {
  const Forced tuning;
  check_forward_sweep({lengths_around({tuning.short_length, tuning.crowded_length}), 6}, tuning);
  Sweep sweep{lengths_around({tuning.middle_length}), 3, {1, 3}};
  sweep.max_elements = 3 * (tuning.middle_length + 1);
  check_forward_sweep(sweep, tuning);
}

TEST_CASE("rows in many short runs are gathered", "[host]") {
  const Forced tuning = GENERATE(finely_divided(), pivot_only(), sample_only());
  const std::int64_t run = GENERATE(2, least_run_length - 1, least_run_length);
  Sweep sweep{{1}, 4};
  for (Case c : sweep_cases(sweep)) {
    const bool runs_cross_rows = c.seed % 2 == 0;
    c.shape = runs_cross_rows ? Extents{gather_extent / 2 + 1, 9, run}
                              : Extents{gather_extent / 2 + 1, 3, run};
    c.axes = runs_cross_rows ? Extents{1} : Extents{0, 2};
    check_selection(c, forward_with(tuning));
    check_differentiation(c, gradient_with(tuning));
    Random random(c.seed);
    draw_selection(c, random);
    check_selection(c, forward_with(tuning));
  }
}

TEST_CASE("both regimes of the gradient match", "[host]") {
  const Ties ties = GENERATE(Ties::indexed, Ties::evenly);
  const Forced tuning = GENERATE(Forced(), finely_divided());
  Sweep sweep{lengths_around({2, 8, 16, 32, filter_steps, 1024, 4096}), 5};
  sweep.max_elements = 1 << 13;
  check_gradient_sweep(sweep, ties, tuning);
  check_gradient_sweep({{1, 3, 20, 50}, 5, lengths_around({max_tile_rows, 4 * max_tile_rows})},
                       ties, tuning);
  check_gradient_sweep({{70001}, 2}, ties, tuning);
}

TEST_CASE("a large gradient is streamed, and its ties are flagged", "[host][quick]") {
  check_gradient_sweep({{1, 33, 1025, 5000}, 4, {1, 3, 20}}, GENERATE(Ties::indexed, Ties::evenly),
                       streamed_and_flagged());
}

TEST_CASE("vectors interpolate 16-bit floats of every magnitude", "[host]") {
  constexpr std::int64_t rows = 1 << 12;
  Random random(16);
  for (const DType type : {DType::f16, DType::bf16}) {
    Case c = quantiles_of(rows, 2, {0.5, 0.3, 0.75});
    c.type = type;
    c.method = Method::linear;
    // Magnitudes rise, so that only the last vectors have pairs that are left to scalar code.
    for (std::int64_t i = 0; i < 2 * rows; ++i) {
      const std::int64_t magnitude = std::max<std::int64_t>(4 * i - random.between(0, 1500), 0);
      c.words.push_back(magnitude + (random.chance(0.5) ? 0x8000 : 0));
    }
    if (is_compiled(type)) {
      check_selection(c, forward_with(in_short_rows()));
    }
  }
}

TEST_CASE("a few long rows side by side match", "[host]") {
  Forced tuning = sample_only();
  tuning.least_workspace_bytes = 0;
  Case c = quantiles_of(60'000, 3, {0.5});
  c.axes = Extents{0};
  c.with_index = GENERATE(false, true);
  check_selection(c, forward_with(tuning));
}

}  // namespace
}  // namespace kograd::test
