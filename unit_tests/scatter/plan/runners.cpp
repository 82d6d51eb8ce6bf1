#include "scatter/plan/runners.hpp"

#include "scatter/plan/planned_index.hpp"
#include "support/test_space.hpp"

#include <kograd/along_axis.hpp>

#include <tuple>

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "scatter/gpu/runner.hpp"
#include "scatter/gpu/sort.hpp"
#include "scatter/plan/gpu_kernels.hpp"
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
  impl::gpu::Tuning of_gpu;
  of_gpu.stream_warps = of_gpu.sort_warps = of_gpu.tile_warps = 2;
  of_gpu.min_piece_entries = 64;
  of_gpu.lean_entries_per_cell = 1;
  of_gpu.min_lean_teams = 4;
  of_gpu.cache_bytes = 500;
  return plan_runner(tuning, of_gpu);
}

ScatterRunner plan_runner(const PlanTuning& tuning, const impl::gpu::Tuning& of_gpu) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    const TestSpace space;
    impl::planned::SpaceMemory<TestSpace> memory(space);
    impl::planned::Allocation workspace;
    const SimulatedGpu gpu;
    impl::planned::GpuKernels<SimulatedGpu> kernels(gpu, of_gpu, [&](const std::size_t bytes) {
      workspace = memory.allocate(bytes);
      return workspace.get();
    });
    const impl::PlanHandle plan = build_plan(memory, kernels, plan_arguments(arguments), tuning);
    with_gpu_engine(of_gpu, false, [&](impl::Engine& engine) {
      compose_with_plan(engine, kernels, arguments, plan, summation);
    });
  };
}
#else
ScatterRunner plan_runner(const PlanTuning& tuning) { return runner_on<TestSpace>(tuning); }
#endif

}  // namespace kograd::test
