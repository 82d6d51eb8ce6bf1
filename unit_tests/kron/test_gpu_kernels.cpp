/// \file
/// Every path of the GPU kernels, forced on small tensors.
#include "kron/case.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <set>

namespace kograd::test {
namespace {

using impl::kron::Hold;
using impl::kron::Problem;
using impl::kron::gpu::GradientParams;
using impl::kron::gpu::Tuning;

/// Small tensors get what large ones do: many strips or iterations in a team, and many partial
/// sums.
Tuning draw_tuning(const Hold hold, Random& random) {
  Tuning tuning;
  tuning.hold = hold;
  tuning.wanted_teams = tuning.wanted_warps = 1;
  tuning.strips_per_team = tuning.unaligned_strips_per_team = random.pick<int>({1, 3, 32});
  tuning.max_band_bytes = random.chance(0.5) ? 0 : tuning.max_band_bytes;
  tuning.idle_item_cost = random.pick<int>({-100, 4, 100});
  tuning.min_iterations = 1;
  tuning.max_serial_terms = random.pick<int>({1, 12, 128});
  tuning.parts_per_thread = random.pick<int>({1, 16});
  return tuning;
}

}  // namespace

TEST_CASE("the GPU kernels of kron hold either factor", "[kron][quick]") {
  Random random(1);
  for (const KronCase& c : telling_shapes()) {
    for (const Hold hold : {Hold::inner, Hold::outer}) {
      const KronRunner runner = gpu_kron(draw_tuning(hold, random),
                                         [&](const Problem& problem, const GradientParams& params) {
                                           CHECK(holds_factor(params.blocks, problem, hold));
                                         });
      check_kron(varied(c, random), runner);
    }
  }
}

TEST_CASE("the GPU kernels of kron have few and many items per thread for every type",
          "[kron][quick]") {
  for (const DType type : kron_types()) {
    std::set<int> items;
    const KronRunner runner =
        gpu_kron({}, [&](const Problem& /*problem*/, const GradientParams& params) {
          items.insert(params.items);
        });
    for (const Extents& small : {Extents{3, 3}, Extents{4, 4}, Extents{16, 16}}) {
      KronCase c{{9, 21}, small, type};
      c.x_store = c.y_store = Store::add;
      check_kron(c, runner);
    }
    CAPTURE(type);
    CHECK(items.size() == 2);
  }
}

TEST_CASE("the GPU kernels of kron fold hundreds of partial sums", "[kron][quick]") {
  Tuning tuning;
  tuning.parts_per_thread = tuning.min_iterations = tuning.max_serial_terms = 1;
  tuning.hold = Hold::inner;
  std::int64_t held_parts = 0;
  std::int64_t streamed_parts = 0;
  const KronRunner runner =
      gpu_kron(tuning, [&](const Problem& /*problem*/, const GradientParams& params) {
        held_parts = std::max(held_parts, params.blocks.held.parts);
        streamed_parts = std::max(streamed_parts, params.blocks.streamed.parts);
      });
  check_kron({{3}, {20000}, kron_types().back()}, runner);
  check_kron({{1100}, {100}, kron_types().back()}, runner);
  CHECK(held_parts >= 100);
  CHECK(streamed_parts >= 50);
}

TEST_CASE("the GPU kernels of kron take any ranks, types and strides", "[kron]") {
  Random random(2);
  for (int trial = 0; trial < 150; ++trial) {
    const KronRunner runner = gpu_kron(draw_tuning(Hold::cheaper, random));
    check_kron(random_kron_case(4000, random), runner);
  }
}

TEST_CASE("on a GPU one gradient of kron never changes the other", "[kron]") {
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const KronRunner runner = gpu_kron(draw_tuning(Hold::cheaper, random));
    check_gradients_are_independent(random_kron_case(4000, random), runner);
  }
}

}  // namespace kograd::test
