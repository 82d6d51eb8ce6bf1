/// \file
/// Every path of the GPU engine of `kron_apply`, forced on small tensors.
#include "kron/apply/case.hpp"
#include "support/catch.hpp"

#include <set>

namespace kograd::test {
namespace {

using impl::kron::apply::gpu::Tuning;

/// Small tensors get what large ones do: many tiles in a team, remainders, chunks and partial sums.
Tuning draw_tuning(Random& random) {
  Tuning tuning;
  tuning.max_side = random.pick<int>({0, 3, 32, 32});
  tuning.max_group = random.pick<int>({1, 2, 6, 6});
  tuning.team_size = random.pick<int>({32, 64, 128});
  tuning.min_tile_bytes = random.pick<int>({2 << 10, 32 << 10});
  tuning.direct_read_bytes = random.pick<int>({0, 32, 1 << 30});
  tuning.direct_write_bytes = random.pick<int>({0, 32, 1 << 30});
  tuning.max_teams = tuning.max_gradient_teams = random.pick<int>({2, 4096});
  tuning.min_part_depth = random.pick<int>({8, 1000});
  tuning.wanted_gemm_teams = 6;
  tuning.workspace_bytes = random.pick<int>({20000, 1 << 30});
  return tuning;
}

}  // namespace

TEST_CASE("the fused kernel of kron_apply has every width for every type", "[kron_apply][quick]") {
  for (const DType type : apply_types()) {
    for (const ApplyCase& shapes : {ApplyCase{{{3, 4}, {8, 5}}, 3}, ApplyCase{{{9, 16}, {13, 12}}},
                                    ApplyCase{{{32, 17}, {2, 2}}}, ApplyCase{{{3, 1}, {24, 25}}}}) {
      ApplyCase c = shapes;
      c.type = type;
      c.options.axis = 1;
      check_kron_apply(c, gpu_kron_apply({}));
    }
  }
}

TEST_CASE("the fused kernel of kron_apply has long fibres in scratch and in memory",
          "[kron_apply]") {
  Random random(4);
  for (const DType type : apply_types()) {
    for (const int least_bytes : {0, 1 << 30}) {
      Tuning tuning;
      tuning.direct_read_bytes = tuning.direct_write_bytes = least_bytes;
      for (const ApplyCase& shapes :
           {ApplyCase{{{16, 16}, {14, 13}}, 5}, ApplyCase{{{23, 32}, {32, 19}}, 2}}) {
        ApplyCase c = varied(shapes, random);
        c.type = type;
        check_kron_apply(c, gpu_kron_apply(tuning));
      }
    }
  }
}

TEST_CASE("the tiled kernel of kron_apply has edges and parts for every type",
          "[kron_apply][quick]") {
  Random random(1);
  Tuning tuning;
  for (const DType type : apply_types()) {
    tuning.min_part_depth = is_complex(type) ? 50 : 1000;
    ApplyCase c = varied({{{65, 137}}, 3}, random);
    c.type = type;
    c.factors[0].store = c.x_store = Store::add;
    check_kron_apply(c, gpu_kron_apply(tuning));
  }
}

TEST_CASE("the tiled kernel of kron_apply lists the offsets of a deep sum in turns",
          "[kron_apply]") {
  Tuning tuning;
  tuning.min_part_depth = 1000;
  for (const int axis : {0, 1}) {
    check_kron_apply({{{33, 530}}, 40, DType::f32, {axis}}, gpu_kron_apply(tuning));
  }
}

TEST_CASE("the GPU engine of kron_apply takes tiles, chunks and empty sums",
          "[kron_apply][quick]") {
  Random random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const ApplyRunner runner = gpu_kron_apply(draw_tuning(random));
    check_kron_apply(random_apply_case(1500, 12, random), runner);
  }
  check_kron_apply(varied({{{3, 0}, {50, 2}}, 3}, random), gpu_kron_apply({}));
}

TEST_CASE("the GPU engine of kron_apply has its longest programs and folds", "[kron_apply]") {
  Tuning copies;
  copies.direct_read_bytes = copies.direct_write_bytes = 1 << 30;
  const DType type = DType::f32;
  check_kron_apply({{{2, 3}, {3, 2}, {2, 3}, {3, 2}, {2, 3}, {3, 2}}, 3, type},
                   gpu_kron_apply(copies));
  check_kron_apply({{{16, 16}, {16, 16}, {16, 16}}, 2, type, {1}}, gpu_kron_apply({}));
  Tuning small_tiles;
  small_tiles.min_tile_bytes = 0;
  check_kron_apply({{{2, 3}}, 200, type, {1}}, gpu_kron_apply(small_tiles));
}

TEST_CASE("the GPU engine of kron_apply takes any shapes, types and strides", "[kron_apply]") {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    const ApplyRunner runner = gpu_kron_apply(draw_tuning(random));
    check_kron_apply(random_apply_case(4000, 40, random), runner);
  }
}

TEST_CASE("the GPU's BLAS takes the products that it can", "[kron_apply][quick]") {
  const auto gemm = gpu_gemm();
  if (!gemm) {
    WARN("this build has no BLAS for the GPU");
    return;
  }
  std::set<char> ops;
  const auto noting_gemm = [&](const impl::kron::apply::Gemm& call) {
    ops.insert({call.a.op, call.b.op});
    gemm(call);
  };
  impl::kron::apply::gpu::Tuning unfused;
  unfused.max_side = 0;
  Random random(7);
  for (int trial = 0; trial < 150; ++trial) {
    check_kron_apply(random_apply_case(2000, 40, random), gpu_kron_apply(unfused, {noting_gemm}));
  }
  CHECK(ops == std::set<char>{'C', 'N', 'T'});
}

TEST_CASE("the GPU engine of kron_apply keeps long sums accurate", "[kron_apply]") {
  Tuning tuning;
  tuning.team_size = 32;
  tuning.tile_bytes = tuning.min_tile_bytes = 0;
  tuning.max_gradient_teams = 1;
  check_equal_terms({{{2, 2}}, 3000}, gpu_kron_apply(tuning));
  tuning.max_side = 0;
  tuning.wanted_gemm_teams = 1;
  check_equal_terms({{{2, 2}}, 3000}, gpu_kron_apply(tuning));
}

}  // namespace kograd::test
