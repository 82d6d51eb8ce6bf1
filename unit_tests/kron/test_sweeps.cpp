/// \file
/// The operators, with the library's own choices, against the reference.
#include "kron/case.hpp"
#include "support/catch.hpp"

namespace kograd::test {

TEST_CASE("kron matches the reference for telling shapes", "[kron][quick]") {
  Random random(1);
  for (const KronCase& c : telling_shapes()) {
    check_kron(varied(c, random), library_kron());
  }
}

TEST_CASE("kron matches the reference for any ranks, types and strides", "[kron]") {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    check_kron(random_kron_case(6000, random), library_kron());
  }
}

TEST_CASE("kron interleaves 18 axes", "[kron]") {
  KronCase c{Extents(9, 2), Extents(9, 2), kron_types().back()};
  c.out_layout = c.factor_layout = c.gradient_layout = Layout::scrambled;
  check_kron(c, library_kron());
}

TEST_CASE("kron_grad folds the sums of both factors when both are long", "[kron]") {
  check_kron({{17, 16}, {33, 32}, kron_types().front()}, library_kron());
}

TEST_CASE("asking for one gradient of kron never changes the other", "[kron]") {
  Random random(3);
  for (const KronCase& c : telling_shapes()) {
    check_gradients_are_independent(varied(c, random), library_kron());
  }
}

}  // namespace kograd::test
