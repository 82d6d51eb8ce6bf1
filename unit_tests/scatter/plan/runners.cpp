#include "scatter/plan/runners.hpp"

#include "scatter/plan/planned_index.hpp"
#include "scatter/subscript.hpp"
#include "support/test_space.hpp"

#include <kograd/along_axis.hpp>

#include <tuple>
#include <variant>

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

impl::Shape shape_of_x(const impl::PutAlongAxisArguments& call) { return call.x.shape; }
impl::Shape shape_of_x(const impl::PutAlongAxisGradArguments& call) { return call.out_grad.shape; }
impl::Shape shape_of_x(const impl::TakeAlongAxisArguments& call) { return call.x.shape; }
impl::Shape shape_of_x(const impl::TakeAlongAxisGradArguments& call) {
  return call.x_grad.tensor.shape;
}
impl::Shape shape_of_x(const impl::IndexPutArguments& call) { return call.x.shape; }
impl::Shape shape_of_x(const impl::IndexPutGradArguments& call) { return call.out_grad.shape; }
impl::Shape shape_of_x(const impl::IndexGetArguments& call) { return call.x.shape; }
impl::Shape shape_of_x(const impl::IndexGetGradArguments& call) { return call.x_grad.tensor.shape; }

/// Calls `run(call, plan)` along an axis, and `run(call)` with the plan in its key.
template <class Arguments, class Build, class Run>
auto run_with_plan(const Arguments& call, const Build& build, const Run& run)
    -> std::void_t<decltype(call.axis)> {
  run(call, build({call.index, shape_of_x(call), call.axis}));
}

template <class Arguments, class Build, class Run>
auto run_with_plan(Arguments call, const Build& build, const Run& run)
    -> std::void_t<decltype(call.key)> {
  const impl::Shape x = shape_of_x(call);
  const auto index = impl::scatter::Subscript(call.op, "x", x, call.key).indices.at(0);
  call.key[index.item] =
      build(impl::connectivity_arguments(*index.tensor, x.extents[index.x_axis]));
  run(call);
}

template <class Space>
ScatterRunner runner_on(const PlanTuning& tuning) {
  return [=](const impl::ScatterArguments& arguments, const Summation summation) {
    const Context<Space> context{Space()};
    context.set_summation(summation);
    const auto build = [&](const impl::ScatterPlanArguments& given) {
      return impl::make_tuned_plan(context, given, tuning);
    };
    const auto run = [&](const auto&... call) { impl::run(context, call...); };
    std::visit([&](const auto& call) { run_with_plan(call, build, run); }, arguments);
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
    const auto build = [&](const impl::ScatterPlanArguments& given) {
      return build_plan(memory, kernels, given, tuning);
    };
    const auto run = [&](const impl::ScatterArguments& call, const auto&... plan) {
      with_gpu_engine(of_gpu, false, [&](impl::scatter::Engine& engine) {
        compose(engine, call, summation, plan...);
      });
    };
    std::visit([&](const auto& call) { run_with_plan(call, build, run); }, arguments);
  };
}
#else
ScatterRunner plan_runner(const PlanTuning& tuning) { return runner_on<TestSpace>(tuning); }
#endif

}  // namespace kograd::test
