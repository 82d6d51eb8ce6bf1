/// \file
/// The library's own choice of regime, at row lengths from 1 to over a million.
#include "support/both_passes.hpp"
#include "support/catch.hpp"

#include <numeric>

namespace kograd::test {
namespace {

TEST_CASE("a few rows of each magnitude match the reference", "[median][quick]") {
  check_both_passes(Sweep{{1, 2, 9, 33, 64, 365, 1024, 5000, 70000}, 6});
}

TEST_CASE("rows of every length up to 130 match the reference", "[median]") {
  Sweep sweep{Extents(130), 8};
  std::iota(sweep.lengths.begin(), sweep.lengths.end(), 1);
  check_both_passes(sweep);
}

TEST_CASE("rows around the powers of two match the reference", "[median]") {
  check_both_passes(Sweep{lengths_around({256, 512, 1024, 2048, 4096, 8192, 16384}), 10});
  Sweep sweep{lengths_around({1 << 15, 1 << 16, 1 << 17}), 3};
  sweep.max_elements = 1 << 18;
  check_both_passes(sweep);
  check_both_passes(Sweep{lengths_around({1 << 20}), 1});
}

TEST_CASE("thousands of rows match the reference", "[median]") {
  Sweep sweep{{2, 9, 40, 150}, 5, {1000, 4099, 20001}};
  sweep.max_elements = 1 << 17;
  check_both_passes(sweep);
}

}  // namespace
}  // namespace kograd::test
