/// \file
/// The GPU kernels with the portable warp.
#include "kron/apply/case.hpp"
#include "kron/case.hpp"
#include "support/catch.hpp"

namespace kograd::test {

TEST_CASE("the GPU kernels of kron are right with warps of one lane", "[kron][quick]") {
  Random random(1);
  for (const KronCase& shapes : telling_shapes()) {
    impl::kronecker::gpu::Tuning tuning;
    tuning.wanted_teams = tuning.wanted_warps = random.pick<int>({1, 1000});
    KronCase c = varied(shapes, random);
    c.type = DType::f32;
    check_kron(c, one_lane_kron(tuning));
  }
}

TEST_CASE("the GPU engine of kron_apply is right with warps of one lane", "[kron_apply][quick]") {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    impl::kron_apply::gpu::Tuning tuning;
    tuning.max_side = trial % 5 == 0 ? 3 : tuning.max_side;
    ApplyCase c = random_apply_case(1500, 20, random);
    c.type = DType::f32;
    check_kron_apply(c, one_lane_kron_apply(tuning));
  }
}

}  // namespace kograd::test
