#include "scatter/gpu/runner.hpp"

#include "scatter/compose.hpp"
#include "support/simulator/gpu_under_test.hpp"
#include "support/test_space.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "scatter/gpu/masks.hpp"
#include "scatter/gpu/runs.hpp"
#include "scatter/gpu/sort.hpp"
#include "scatter/gpu/streams.hpp"
#include "scatter/gpu/sum.hpp"
#include "scatter/gpu/tally.hpp"
#include "scatter/gpu/tiles.hpp"
#include "scatter/gpu/transpose.hpp"
#include "scatter/gpu/verdicts.hpp"
#endif
#include "scatter/gpu/engine.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
// The simulated plans use it too.
template void kograd::impl::gpu::share_in_tiles(const TeamLauncher<test::Gpu>&,
                                                const ScatterProblem&, const TilePlan&);
#endif

namespace kograd::test {

void with_gpu_engine(const impl::gpu::Tuning& tuning, const bool defers_errors,
                     const std::function<void(impl::Engine&)>& work) {
  // A new Context has a workspace of just the size that is asked for, where sanitizers see a slip.
  const Context<TestSpace> context{TestSpace()};
  context.defer_index_errors(defers_errors);
  {
    impl::Call<TestSpace> call(context, "kograd::test");
    const Gpu gpu;
    impl::gpu::GpuEngine<Gpu, TestSpace> engine(gpu, call, tuning);
    work(engine);
  }
  context.check();
}

ScatterRunner gpu_runner(const impl::gpu::Tuning& tuning, const bool defers_errors) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    with_gpu_engine(tuning, defers_errors,
                    [&](impl::Engine& engine) { impl::compose(engine, arguments, summation); });
  };
}

}  // namespace kograd::test
