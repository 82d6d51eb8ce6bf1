/// \file
/// The entries of scatter and gather. Each opens a Call, and composes its operator from the steps
/// of the space's Engine.
#include "core/call.hpp"
#include "core/host_of_call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "scatter/compose.hpp"
#include "scatter/gpu/engine.hpp"
#include "scatter/gpu/plan_build.hpp"
#include "scatter/host/engine.hpp"
#include "scatter/host/plan_build.hpp"
#include "scatter/plan/space_memory.hpp"

#include <kograd/impl/entry/scatter_front_end.hpp>

#include <variant>

namespace kograd::impl {
namespace {

using scatter::Engine;

/// Calls `work(engine)`. A bad index that the Engine has met is then in the Call's record.
template <class ExecSpace, class Work>
void with_engine(Call<ExecSpace>& call, const Work& work) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> host(call);
    scatter::host::Tuning tuning;
    tuning.is_serial = has_one_thread<ExecSpace> && !call.thread_limit();
    scatter::host::HostEngine engine(
        host, [&call](const std::size_t bytes) { return call.staging(bytes); }, tuning);
    work(engine);
    if (const auto& error = engine.error()) {
      IndexErrorSink sink = call.index_errors(error->extent);
      sink.origin = error->origin;
      sink.report(error->position, error->value);
    }
  } else {
    scatter::gpu::GpuEngine<ExecSpace> engine(call.space(), call, {});
    work(engine);
  }
}

const char* op_of(const ScatterArguments& arguments) {
  return std::visit([](const auto& any) { return any.op; }, arguments);
}

}  // namespace

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const ScatterArguments& arguments) {
  Call<ExecSpace> call(context, op_of(arguments));
  bool may_have_failed = false;
  with_engine(call, [&](Engine& engine) {
    may_have_failed = compose(engine, arguments, call.summation());
  });
  if (may_have_failed) {
    call.report_index_errors();
  }
}

template <class ExecSpace>
Shape run_indexed_shape(const Context<ExecSpace>& context, const IndexedShapeArguments& arguments) {
  Call<ExecSpace> call(context, IndexedShapeArguments::op);
  Shape shape;
  with_engine(call, [&](Engine& engine) { shape = indexed_shape_on(engine, arguments); });
  return shape;
}

template <class ExecSpace>
PlanHandle make_tuned_plan(const Context<ExecSpace>& context, const ScatterPlanArguments& arguments,
                           const scatter::plan::Tuning& tuning) {
  Call<ExecSpace> call(context, ScatterPlanArguments::op);
  with_engine(call,
              [&](Engine& engine) { scatter::plan::check_plan_arguments(engine, arguments); });
  context.check();
  scatter::plan::SpaceMemory<ExecSpace> memory(call.space());
  PlanHandle plan;
  if constexpr (runs_on_host<ExecSpace>) {
    const HostOfCall<ExecSpace> host(call);
    scatter::host::HostBuildKernels kernels(host);
    plan = build_plan(memory, kernels, arguments, tuning);
  } else {
    scatter::gpu::GpuBuildKernels<ExecSpace> kernels(call.space());
    plan = build_plan(memory, kernels, arguments, tuning);
  }
  fence(call.space(), "kograd::scatter_plan::built");
  return plan;
}

template <class ExecSpace>
PlanHandle make_scatter_plan(const Context<ExecSpace>& context,
                             const ScatterPlanArguments& arguments) {
  return make_tuned_plan(context, arguments, {});
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const ScatterArguments& arguments,
         const PlanHandle& plan) {
  Call<ExecSpace> call(context, op_of(arguments));
  with_engine(call, [&](Engine& engine) { compose(engine, arguments, call.summation(), plan); });
}

#define KOGRAD_INSTANTIATE(Space)                                                            \
  template void run(const Context<Space>&, const ScatterArguments&);                         \
  template Shape run_indexed_shape(const Context<Space>&, const IndexedShapeArguments&);     \
  template PlanHandle make_tuned_plan(const Context<Space>&, const ScatterPlanArguments&,    \
                                      const scatter::plan::Tuning&);                         \
  template PlanHandle make_scatter_plan(const Context<Space>&, const ScatterPlanArguments&); \
  template void run(const Context<Space>&, const ScatterArguments&, const PlanHandle&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
