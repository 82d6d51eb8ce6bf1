/// \file
/// Every path of the CPU kernels, forced on small tensors, on any number of threads.
#include "kron/case.hpp"
#include "kron/host/kernels.hpp"
#include "kron/host/loops.hpp"
#include "kron/simd_targets.hpp"
#include "kron/thread_host.hpp"
#include "support/catch.hpp"

namespace kograd::test {
namespace {

using namespace impl::kron;

/// Asserts that `tuning` forces what it asks for: the held factor, and non-temporal stores.
KronRunner host_kron(const host::Tuning& tuning, const int threads) {
  return {[=](const impl::KronArguments& arguments) {
            const Problem problem = make_problem(arguments);
            if (problem.size() > 0) {
              if (tuning.cached_bytes == 0) {
                CHECK(host::bypasses_caches(problem, threads, tuning));
              }
              host::product(ThreadHost(threads), problem, tuning);
            }
          },
          [=](const impl::KronGradArguments& arguments) {
            const Problem problem = make_problem(arguments);
            if (tuning.hold != Hold::cheaper) {
              CHECK(holds_factor(host::make_blocks(problem, tuning), problem, tuning.hold));
            }
            ThreadHost threaded(threads);
            host::gradient(threaded, problem, tuning);
          },
          &host_memory()};
}

host::Tuning draw_tuning(const Hold hold, Random& random) {
  host::Tuning tuning;
  tuning.hold = hold;
  tuning.elements_per_thread = 16;
  tuning.cached_bytes = random.chance(0.5) ? 0 : tuning.cached_bytes;
  tuning.cached_bytes_per_thread = 0;
  tuning.max_band_bytes = random.chance(0.5) ? 0 : tuning.max_band_bytes;
  tuning.strip_length = random.pick<int>({2, 70, tuning.strip_length});
  tuning.elements_per_task = random.pick<int>({6, 2000});
  tuning.held_bytes = random.pick<int>({80, host::max_held_bytes});
  tuning.streamed_length = random.pick<int>({8, host::max_streamed_length});
  return tuning;
}

}  // namespace

TEST_CASE("the CPU kernels of kron hold either factor", "[kron][quick]") {
  Random random(1);
  for (const KronCase& c : telling_shapes()) {
    for (const Hold hold : {Hold::inner, Hold::outer}) {
      const KronRunner runner = host_kron(draw_tuning(hold, random), 3);
      check_kron(varied(c, random), runner);
    }
  }
}

TEST_CASE("the CPU kernels of kron take runs of any length in every type", "[kron][quick]") {
  host::Tuning tuning;
  tuning.cached_bytes = tuning.cached_bytes_per_thread = 0;
  for (const DType type : kron_types()) {
    for (std::int64_t run = 1; run <= 35; run += run < 17 ? 1 : 6) {
      check_kron({{2, 11}, {3, run}, type}, host_kron(tuning, 1));
    }
  }
}

TEST_CASE("the CPU kernels of kron sum distant rows together in a large block", "[kron][quick]") {
  KronRunner runner = host_kron({}, 1);
  runner.gradient = [run = runner.gradient](const impl::KronGradArguments& arguments) {
    const Blocks blocks = host::make_blocks(make_problem(arguments));
    const std::int64_t bytes =
        blocks.held.segment_length * blocks.streamed.segment_length * size_of(blocks.type);
    CHECK(bytes / host::streamed_together >= host::min_stream_bytes);
    run(arguments);
  };
  check_kron({{77}, {501}, kron_types().back()}, runner);
}

TEST_CASE("the CPU kernels of kron take any ranks, types and strides", "[kron]") {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const KronRunner runner = host_kron(draw_tuning(Hold::cheaper, random), 2);
    check_kron(random_kron_case(3000, random), runner);
  }
}

TEST_CASE("kron_grad has the same bits on 1, 2, 3 and 16 threads", "[kron]") {
  Random random(3);
  for (const KronCase& shapes : telling_shapes()) {
    const host::Tuning tuning = draw_tuning(Hold::cheaper, random);
    KronCase c = varied(shapes, random);
    c.numbers = Numbers::normal;
    INFO(describe(c));
    const KronGradBits alone = kron_grad_bits(c, host_kron(tuning, 1));
    for (const int threads : {2, 3, 16}) {
      const KronGradBits shared = kron_grad_bits(c, host_kron(tuning, threads));
      REQUIRE((shared.x_grad == alone.x_grad && shared.y_grad == alone.y_grad));
    }
  }
}

#ifdef KOGRAD_ENABLE_HIGHWAY
TEST_CASE("kron_grad has the same bits with any instruction set", "[kron][quick]") {
  const KronRunner runner = host_kron({}, 1);
  for (const DType type : kron_types()) {
    for (const Extents& y : {Extents{3, 43}, Extents{3, 3}}) {
      const KronCase c{{5, 15}, y, type, Numbers::normal};
      hwy::DisableTargets(HWY_EMU128 - 1);  // A better target has a lower bit.
      check_kron(c, runner);
      const KronGradBits portable = kron_grad_bits(c, runner);
      const auto portable_loop = host::best_loops(type).add_to_sums;
      hwy::DisableTargets(0);
      if (chooses_target(HWY_AVX2)) {
        CHECK((host::best_loops(type).add_to_sums != portable_loop));
      }
      const KronGradBits best = kron_grad_bits(c, runner);
      REQUIRE((best.x_grad == portable.x_grad && best.y_grad == portable.y_grad));
    }
  }
}
#endif

}  // namespace kograd::test
