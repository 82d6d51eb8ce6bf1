#include "scatter/gpu/runner.hpp"

#include "scatter/compose.hpp"
#include "support/simulator/gpu_under_test.hpp"
#include "support/test_space.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "primitives/sort/radix_sort.hpp"
#include "scatter/gpu/atomic_add.hpp"
#include "scatter/gpu/elementwise.hpp"
#include "scatter/gpu/gather_grads.hpp"
#include "scatter/gpu/keys.hpp"
#include "scatter/gpu/masks.hpp"
#include "scatter/gpu/plan_replay.hpp"
#include "scatter/gpu/segmented_reduce.hpp"
#include "scatter/gpu/sum.hpp"
#include "scatter/gpu/tiles.hpp"
#include "scatter/gpu/transpose.hpp"
#endif
#include "scatter/gpu/engine.hpp"

namespace kograd::test {

void with_gpu_engine(const impl::scatter::gpu::Tuning& tuning, const bool defers_errors,
                     const std::function<void(impl::scatter::Engine&)>& work) {
  // A new Context has a workspace of just the size that is asked for, where sanitizers see a slip.
  const Context<TestSpace> context{TestSpace()};
  context.defer_index_errors(defers_errors);
  {
    impl::Call<TestSpace> call(context, "kograd::test");
    const Gpu gpu;
    impl::scatter::gpu::GpuEngine<Gpu, TestSpace> engine(gpu, call, tuning);
    work(engine);
  }
  context.check();
}

ScatterRunner gpu_runner(const impl::scatter::gpu::Tuning& tuning, const bool defers_errors) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    with_gpu_engine(tuning, defers_errors, [&](impl::scatter::Engine& engine) {
      impl::scatter::compose(engine, arguments, summation);
    });
  };
}

}  // namespace kograd::test
