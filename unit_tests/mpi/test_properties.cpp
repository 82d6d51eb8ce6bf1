/// \file
/// However a tensor is split, every result has the bits of the reference.
#include "mpi/split.hpp"
#include "support/catch.hpp"
#include "support/sweep.hpp"
#include "support/tool_events.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

void check_sweep(Sweep sweep, const Tuning& tuning = {}) {
  sweep.seed += 100 * world_size();
  for (const Case& c : selection_cases(sweep)) {
    check_split_selection(c, tuning);
  }
  for (const Case& c : differentiation_cases(sweep)) {
    check_split_gradient(c, tuning);
  }
  sweep.cases_per_length /= 2;
  for (const Case& c : sweep_cases(sweep)) {
    check_split_selection(c, tuning);
    check_split_gradient(c, tuning);
  }
}

/// Samples, several work items and deep trees of ties, in rows of a few hundred.
Tuning for_small_rows() {
  Tuning tuning;
  tuning.host = {1, 4, 64, 64, 40, 1, 1000, true};
  tuning.elements_per_sample = 1;
  tuning.least_sample = 16;
  tuning.bracket_deviations = 1.5;
  tuning.leaf_bits = 3;
  tuning.fan_bits = 2;
  return tuning;
}

Sweep of_lengths(const Extents& lengths, const int cases_per_length, const std::uint64_t seed) {
  Sweep sweep{lengths, cases_per_length};
  sweep.max_elements = 3000;
  sweep.seed = seed;
  return sweep;
}

TEST_CASE("over ranks: rows around each width of the counts", "[mpi]") {
  check_sweep(of_lengths({1, 2, 3, 12, 15, 16, 255, 256}, 6, 1));
}

TEST_CASE("over ranks: the counts of rows past 2^16 and 2^32", "[mpi]") {
  Tuning tuning = for_small_rows();
  for (const int log2_length : {16, 32}) {
    tuning.least_counted_length = std::int64_t{1} << log2_length;
    check_sweep(of_lengths({300}, 6, log2_length), tuning);
  }
}

TEST_CASE("over ranks: counts that fill 16 bits, and real samples", "[mpi]") {
  for (const std::int64_t length : {65535, 65536}) {
    for (const Pattern pattern : {Pattern::all_equal, Pattern::normal}) {
      Case c;
      c.type = compiled_types().at(std::min<std::size_t>(2, compiled_types().size() - 1));
      c.shape = {length};
      c.pattern = pattern;
      c.with_index = true;
      check_split_selection(c);
    }
  }
}

TEST_CASE("over ranks: any shape and axes", "[mpi]") {
  Random random(world_size());
  for (int number = 0; number < 30; ++number) {
    Case c = draw_case(1 + number % 5, random);
    draw_selection(c, random);
    check_split_selection(c);
    check_split_gradient(differentiable(c));
  }
}

TEST_CASE("over ranks: brackets that hold, miss or are one key wide", "[mpi]") {
  Tuning tuning = for_small_rows();
  check_sweep(of_lengths({100, 777, 2048}, 12, 2), tuning);
  tuning.bracket_deviations = 0;
  check_sweep(of_lengths({70, 500}, 10, 3), tuning);
}

TEST_CASE("over ranks: lists that overflow", "[mpi]") {
  Tuning tuning = for_small_rows();
  tuning.list_room = 0.1;
  check_sweep(of_lengths({300, 1500}, 8, 4), tuning);
}

TEST_CASE("over ranks: the work items of a GPU, with replicas", "[mpi]") {
  Tuning tuning = for_small_rows();
  tuning.gpu.items_per_replica = 4;
  tuning.host = tuning.gpu;
  check_sweep(of_lengths({40, 420, 3000}, 8, 5), tuning);
}

TEST_CASE("over ranks: rows in batches", "[mpi]") {
  Tuning tuning = for_small_rows();
  tuning.batch_searches = 40;
  Sweep sweep = of_lengths({7, 80}, 6, 6);
  sweep.row_counts = {17, 41};
  check_sweep(sweep, tuning);
}

/// Every row without a sample, if there are enough for a block.
Tuning bisecting(Tuning tuning = {}) {
  tuning.least_sample = tuning.most_sample + 1;
  tuning.bisected_on_gpus = tuning.bisected_on_hosts = {0, 0, INT32_MAX};
  return tuning;
}

void check_bisection(const Extents& lengths, const Extents& row_counts, const int cases,
                     const Tuning& tuning) {
  Sweep sweep = of_lengths(lengths, cases, lengths.back() + 100 * world_size());
  sweep.max_elements = 1 << 17;
  sweep.row_counts = row_counts;
  for (const Case& c : selection_cases(sweep)) {
    check_split_selection(c, tuning);
  }
  // Many quantiles may leave too few rows for a block, but a median must be bisected.
  for (const Case& c : sweep_cases(sweep)) {
    const auto kernels = ToolEvents::during([&] { check_split_selection(c, tuning); }).kernels;
    CHECK(std::count(kernels.begin(), kernels.end(), "kograd::mpi::take_bit") > 0);
  }
}

TEST_CASE("over ranks: many short rows are bisected", "[mpi]") {
  check_bisection({1, 2, 12, 41}, {128, 257, 400}, 8, bisecting());
  check_bisection({255, 256, 511}, {129}, 2, bisecting());

  Tuning tuning = bisecting(for_small_rows());
  tuning.batch_searches = 100;
  tuning.least_counted_length = 1 << 16;
  check_bisection({9}, {270}, 8, tuning);
  tuning = bisecting();
  tuning.host = tuning.gpu;
  check_bisection({3, 70}, {135, 270}, 5, tuning);
}

TEST_CASE("over ranks: a bisection tells the greatest integers from missing ones", "[mpi]") {
  for (const DType type : {DType::i32, DType::i64}) {
    const std::int64_t greatest = type == DType::i32 ? INT32_MAX : INT64_MAX;
    Random random(1);
    for (std::int64_t fill = 0; fill < 3 && is_compiled(type); ++fill) {
      Case c;
      c.type = type;
      c.shape = {6, 64};
      c.axes = Extents{0};
      c.skip_nan = c.with_index = c.with_count = true;
      c.fill = greatest - fill;
      for (int i = 0; i < 6 * 64; ++i) {
        c.words.push_back(greatest - random.between(0, 2));
      }
      check_split_selection(c, bisecting());
    }
  }
}

TEST_CASE("over ranks: no rows, and rows that are empty on every rank", "[mpi]") {
  for (const Extents& shape : {Extents{0, 3}, Extents{5, 0}}) {
    Case c;
    c.type = compiled_types().front();
    c.shape = shape;
    c.axes = Extents{0};
    c.with_index = true;
    c.skip_nan = c.with_count = !is_floating(c.type);
    check_split_selection(c);
    check_split_gradient(c);
  }
}

}  // namespace
}  // namespace kograd::test
