/// \file
/// What the launch parameters of kron and kron_grad promise, at sizes that no test could allocate.
#include "kron/case.hpp"
#include "kron/gpu/params.hpp"
#include "kron/host/kernels.hpp"
#include "kron/reference.hpp"
#include "support/catch.hpp"
#include "support/simulator/gpu_models.hpp"
#include "support/unallocated.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

using namespace impl::kron;

/// Packed tensors at addresses that nothing reads.
Problem problem_of(const KronCase& c) {
  Unallocated unallocated;
  const auto place = [&](const Extents& shape) { return unallocated(c.type, shape); };
  return make_problem(impl::KronGradArguments{place(c.x),
                                              place(c.y),
                                              place(kron_shape(c.x, c.y)),
                                              {c.x_store, place(c.x)},
                                              {c.y_store, place(c.y)}});
}

}  // namespace

TEST_CASE("kron_grad needs at most 2% of out_grad or 1 MB, and keeps its chains short", "[kron]") {
  const Extents extents = {1, 2, 3, 5, 16, 33, 129, 257, 513, 1025, 2049, 8192};
  Random random(1);
  for (int trial = 0; trial < 4000; ++trial) {
    const auto draw = [&] {
      return Extents{random.chance(0.4) ? 1 : random.pick(extents), random.pick(extents)};
    };
    const KronCase c{draw(), draw(), random.pick(kron_types())};
    INFO(describe(c));
    const Problem problem = problem_of(c);
    const auto limit =
        std::max<std::size_t>(problem.size() * size_of(c.type) / 50, std::size_t{1'000'000});
    const gpu::GradientParams params = gpu::gradient_params(problem, h100.device());
    REQUIRE(params.blocks.workspace_bytes <= limit);
    REQUIRE(params.blocks.streamed.segment_length / (params.team_size >> params.group_bits) <= 128);
    REQUIRE(host::make_blocks(problem).workspace_bytes <= limit);
  }
}

TEST_CASE("a GPU holds a tiny factor, so the large gradient has no partial sums", "[kron]") {
  const Extents large = {8192, 8192};
  for (const Extents& tiny : std::vector<Extents>{{2, 2}, {3, 3}, {4}, {4, 1}, {4, 4}}) {
    for (const KronCase& c : {KronCase{tiny, large}, KronCase{large, tiny}}) {
      INFO(describe(c));
      const Blocks blocks = gpu::gradient_params(problem_of(c), h100.device()).blocks;
      CHECK(blocks.held.indexer.size == count_elements(tiny));
      CHECK(blocks.streamed.is_final());
    }
  }
}

TEST_CASE("a GPU team of kron gets fewer strips where rows are not aligned", "[kron]") {
  const auto bytes_per_team = [](const Extents& y) {
    const gpu::ProductParams params = gpu::product_params(problem_of({{3, 3}, y}), h100.device());
    return params.strips_per_team * params.strips.within.size * size_of(params.type);
  };
  const std::int64_t aligned = bytes_per_team({5461, 5440});
  const std::int64_t unaligned = bytes_per_team({5461, 5461});
  CHECK((aligned > 96 << 10 && aligned <= 128 << 10));
  CHECK((unaligned > 48 << 10 && unaligned <= 64 << 10));
}

TEST_CASE("kron_grad skips the work of a gradient that is none", "[kron]") {
  KronCase c{{128, 128}, {128, 128}};
  const auto blocks = [&] { return gpu::gradient_params(problem_of(c), h100.device()).blocks; };
  const std::size_t for_both = blocks().workspace_bytes;
  c.x_store = Store::skip;
  CHECK(blocks().workspace_bytes < for_both);
  c.y_store = Store::skip;
  CHECK(blocks().workspace_bytes == 0);
  CHECK(blocks().count() == 0);
}

}  // namespace kograd::test
