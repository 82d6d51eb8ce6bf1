/// \file
/// Seeded cases over everything that a caller can vary, against the reference.
#include "support/both_passes.hpp"
#include "support/catch.hpp"

namespace kograd::test {
namespace {

void check_ranks(const int cases_per_rank, const std::uint64_t seed) {
  Random random(seed);
  for (int number = 0; number < cases_per_rank * (max_rank + 1); ++number) {
    check_both_passes(draw_case(number % (max_rank + 1), random));
  }
}

TEST_CASE("a few tensors of each rank match the reference", "[median][quick]") {
  check_ranks(3, 1);
}

TEST_CASE("any rank, axes, layout and options match the reference", "[median]") {
  check_ranks(120, 2);
}

TEST_CASE("nine axes that cannot be merged match the reference", "[median][quick]") {
  Random random(3);
  for (const Extents& axes :
       {Extents{0, 1, 2, 3, 4, 5, 6, 7, 8}, Extents{0, 2, 4, 6, 8}, Extents{4}}) {
    Case c = draw_case(0, random);
    c.shape = {2, 3, 2, 2, 3, 2, 2, 2, 2};
    c.axes = axes;
    c.layout = c.result_layout = c.gradient_layout = Layout::scrambled;
    c.keepdim = c.with_index = true;
    check_both_passes(c);
  }
}

TEST_CASE("every type matches the reference on every pattern", "[median]") {
  Sweep sweep{{6, 51, 700}, 2};
  sweep.max_elements = 3000;
  for (const DType type : compiled_types()) {
    for (const Pattern pattern : all_patterns()) {
      sweep.types = {type};
      sweep.patterns = {pattern};
      ++sweep.seed;
      check_both_passes(sweep);
    }
  }
}

TEST_CASE("empty tensors give NaN for each empty row, and nothing else", "[median][quick]") {
  Random random(4);
  for (int number = 0; number < 100; ++number) {
    const int rank = 1 + number % 4;
    Case c = draw_case(rank, random);
    c.shape[random.between(0, rank - 1)] = 0;
    // Empty rows of integers are an error, which has its own test.
    if (is_floating(c.type) || Rows(c.shape, c.axes).starts.empty()) {
      check_both_passes(c);
    }
  }
}

}  // namespace
}  // namespace kograd::test
