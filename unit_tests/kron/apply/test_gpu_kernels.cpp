/// \file
/// Every path of the GPU engine of `kron_apply`, forced on small tensors.
#include "kron/apply/case.hpp"
#include "kron/apply/gpu/gemm_params.hpp"
#include "kron/apply/gpu/program.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <set>

namespace kograd::test {
namespace {

using namespace impl::kron::apply;
using gpu::Op;
using gpu::Tuning;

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

/// Returns the ops of all the fused passes that `runner` has run with `tuning`.
std::vector<Op> ops_of(const ApplyRunner& runner, const Tuning& tuning) {
  std::vector<Op> ops;
  for (const Pass& pass : runner.steps->passes) {
    for (const gpu::Program& program : gpu::make_programs(pass, tuning.team_size / 32, tuning)) {
      ops.insert(ops.end(), program.ops, program.ops + program.op_count);
    }
  }
  return ops;
}

/// Returns the launch parameters of the deepest matrix product that `runner` has run with `tuning`.
gpu::GemmParams deepest_gemm(const ApplyRunner& runner, const Tuning& tuning) {
  const std::vector<MatrixProduct>& products = runner.steps->products;
  REQUIRE(!products.empty());
  const auto deepest = std::max_element(
      products.begin(), products.end(),
      [](const MatrixProduct& a, const MatrixProduct& b) { return a.depth.size < b.depth.size; });
  const Allocate no_memory = [](std::size_t /*bytes*/) -> std::byte* { return nullptr; };
  return gpu::gemm_params(*deepest, no_memory, tuning);
}

}  // namespace

TEST_CASE("the fused kernel of kron_apply has every width for every type", "[kron_apply][quick]") {
  for (const DType type : apply_types()) {
    const ApplyRunner runner = gpu_kron_apply({});
    for (const ApplyCase& shapes : {ApplyCase{{{3, 4}, {8, 5}}, 3}, ApplyCase{{{9, 16}, {13, 12}}},
                                    ApplyCase{{{32, 17}, {2, 2}}}, ApplyCase{{{3, 1}, {24, 25}}}}) {
      ApplyCase c = shapes;
      c.type = type;
      c.options.axis = 1;
      check_kron_apply(c, runner);
    }
    std::set<int> widths;
    for (const Op& op : ops_of(runner, {})) {
      if (op.kind == Op::Kind::apply) {
        widths.insert(gpu::padded_length(op.columns));
      }
    }
    CAPTURE(type);
    CHECK(widths ==
          (type == DType::c128 ? std::set{4, 8, 12, 16} : std::set{4, 8, 12, 16, 24, 32}));
  }
}

TEST_CASE("the fused kernel of kron_apply has long fibres in scratch and in memory",
          "[kron_apply]") {
  Random random(4);
  for (const DType type : apply_types()) {
    for (const int least_bytes : {0, 1 << 30}) {
      Tuning tuning;
      tuning.direct_read_bytes = tuning.direct_write_bytes = least_bytes;
      const ApplyRunner runner = gpu_kron_apply(tuning);
      for (const ApplyCase& shapes :
           {ApplyCase{{{16, 16}, {14, 13}}, 5}, ApplyCase{{{23, 32}, {32, 19}}, 2}}) {
        ApplyCase c = varied(shapes, random);
        c.type = type;
        check_kron_apply(c, runner);
      }
      std::set<Op::Access> accesses;
      for (const Op& op : ops_of(runner, tuning)) {
        if (op.kind == Op::Kind::apply) {
          accesses.insert(op.access);
        }
      }
      CAPTURE(type, least_bytes);
      REQUIRE(!accesses.empty());
      CHECK((accesses.count(Op::Access::read) > 0) == (least_bytes == 0));
      CHECK((accesses.count(Op::Access::write) > 0) == (least_bytes == 0));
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
    const ApplyRunner runner = gpu_kron_apply(tuning);
    check_kron_apply(c, runner);
    CHECK((deepest_gemm(runner, tuning).parts > 1) == is_complex(type));
  }
}

TEST_CASE("the tiled kernel of kron_apply lists the offsets of a deep sum in turns",
          "[kron_apply]") {
  Tuning tuning;
  tuning.min_part_depth = 1000;
  for (const int axis : {0, 1}) {
    const ApplyRunner runner = gpu_kron_apply(tuning);
    check_kron_apply({{{33, 530}}, 40, DType::f32, {axis}}, runner);
    CHECK(deepest_gemm(runner, tuning).part_depth > 2 * gpu::listed_depth);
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
  const ApplyRunner runner = gpu_kron_apply(copies);
  check_kron_apply({{{2, 3}, {3, 2}, {2, 3}, {3, 2}, {2, 3}, {3, 2}}, 3, type}, runner);
  std::size_t most_factors[2] = {};  // In a forward pass, and in a gradient.
  for (const Pass& pass : runner.steps->passes) {
    std::size_t& most = most_factors[has_gradients(pass.factors) ? 1 : 0];
    most = std::max(most, pass.factors.size());
  }
  CHECK(most_factors[0] == 6);
  CHECK(most_factors[1] == 3);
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
  const auto noting_gemm = [&](const Gemm& call) {
    ops.insert({call.a.op, call.b.op});
    gemm(call);
  };
  Tuning unfused;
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
  const ApplyRunner fused = gpu_kron_apply(tuning);
  check_equal_terms({{{2, 2}}, 3000}, fused);
  CHECK(fused.steps->products.empty());
  tuning.max_side = 0;
  tuning.wanted_gemm_teams = 1;
  const ApplyRunner unfused = gpu_kron_apply(tuning);
  check_equal_terms({{{2, 2}}, 3000}, unfused);
  CHECK(deepest_gemm(unfused, tuning).part_depth >= 3000);
}

}  // namespace kograd::test
