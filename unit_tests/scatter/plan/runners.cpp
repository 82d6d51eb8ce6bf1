#include "scatter/plan/runners.hpp"

#include "scatter/plan/planned_index.hpp"
#include "support/test_space.hpp"

#include <kograd/along_axis.hpp>

#include <tuple>

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "primitives/sort/radix_sort.hpp"
#include "scatter/compose.hpp"
#include "scatter/gpu/plan_build.hpp"
#include "scatter/gpu/runner.hpp"
#include "scatter/plan/space_memory.hpp"
#include "support/simulator/simulated_teams.hpp"
#endif

namespace kograd::test {
namespace {

#define KOGRAD_LIST(Space) Space,
using HostSpace =
    std::tuple_element_t<0, std::tuple<KOGRAD_FOR_EACH_HOST_SPACE(KOGRAD_LIST) TestSpace>>;

template <class Space>
ScatterRunner runner_on(const PlanTuning& tuning) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    const Context<Space> context{Space()};
    context.set_summation(summation);
    impl::run(context, arguments,
              impl::make_tuned_plan(context, plan_arguments(arguments), tuning));
  };
}

}  // namespace

ScatterRunner host_plan_runner(const PlanTuning& tuning) { return runner_on<HostSpace>(tuning); }

#ifdef KOGRAD_TEST_SIMULATES_GPU
ScatterRunner plan_runner(const PlanTuning& tuning) {
  impl::scatter::gpu::Tuning of_gpu;
  of_gpu.sort.scan_warps = of_gpu.elementwise_warps = of_gpu.sort.warps = of_gpu.tile_warps = 2;
  of_gpu.min_piece_entries = 64;
  of_gpu.lean_entries_per_cell = 1;
  of_gpu.min_lean_teams = 4;
  of_gpu.cache_bytes = 500;
  return plan_runner(tuning, of_gpu);
}

ScatterRunner plan_runner(const PlanTuning& tuning, const impl::scatter::gpu::Tuning& of_gpu) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    const TestSpace space;
    impl::scatter::plan::SpaceMemory<TestSpace> memory(space);
    const SimulatedGpu gpu;
    impl::scatter::gpu::GpuBuildKernels<SimulatedGpu> kernels(gpu, of_gpu);
    const impl::PlanHandle plan = build_plan(memory, kernels, plan_arguments(arguments), tuning);
    with_gpu_engine(of_gpu, false, [&](impl::scatter::Engine& engine) {
      compose(engine, arguments, summation, plan);
    });
  };
}
#else
ScatterRunner plan_runner(const PlanTuning& tuning) { return runner_on<TestSpace>(tuning); }
#endif

}  // namespace kograd::test
