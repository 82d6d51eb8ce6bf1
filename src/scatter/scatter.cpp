/// \file
/// The scatter operators: open the call, run the composition on the space's Engine, report.
#include "core/call.hpp"
#include "core/host_of_call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "scatter/compose.hpp"
#include "scatter/plan/planned_index.hpp"
#include "scatter/plan/space_memory.hpp"

#include <kograd/impl/entry/scatter_front_end.hpp>

#include <variant>

namespace kograd::impl {
namespace {

template <class Work>
class Task final : public EngineTask {
 public:
  explicit Task(const Work& work) : work_(work) {}

  void operator()(Engine& engine) const override { work_(engine); }

 private:
  const Work& work_;
};

/// Calls `work(engine)` with the Engine of the space.
template <class ExecSpace, class Work>
void run_on_engine(Call<ExecSpace>& call, const Work& work) {
  if constexpr (runs_on_host<ExecSpace>) {
    run_on_host_engine(call, Task<Work>(work));
  } else {
    run_on_gpu_engine(call, Task<Work>(work));
  }
}

/// Calls `work(kernels)` with the Kernels that the space has for plans.
template <class ExecSpace, class Work>
void with_plan_kernels(Call<ExecSpace>& call, const Work& work) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> host(call);
    work(*planned::host_kernels(host));
  } else {
    work(*planned::gpu_kernels(call));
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
  run_on_engine(call, [&](Engine& engine) {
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
  run_on_engine(call, [&](Engine& engine) { shape = indexed_shape_on(engine, arguments); });
  return shape;
}

template <class ExecSpace>
PlanHandle make_tuned_plan(const Context<ExecSpace>& context, const ScatterPlanArguments& arguments,
                           const planned::Tuning& tuning) {
  Call<ExecSpace> call(context, ScatterPlanArguments::op);
  run_on_engine(call, [&](Engine& engine) { planned::check_plan_arguments(engine, arguments); });
  context.check();
  planned::SpaceMemory<ExecSpace> memory(call.space());
  PlanHandle plan;
  with_plan_kernels(call, [&](planned::Kernels& kernels) {
    plan = planned::build_plan(memory, kernels, arguments, tuning);
  });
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
  with_plan_kernels(call, [&](planned::Kernels& kernels) {
    run_on_engine(call, [&](Engine& engine) {
      planned::compose_with_plan(engine, kernels, arguments, plan, call.summation());
    });
  });
}

#define KOGRAD_INSTANTIATE(Space)                                                            \
  template void run(const Context<Space>&, const ScatterArguments&);                         \
  template Shape run_indexed_shape(const Context<Space>&, const IndexedShapeArguments&);     \
  template PlanHandle make_tuned_plan(const Context<Space>&, const ScatterPlanArguments&,    \
                                      const planned::Tuning&);                               \
  template PlanHandle make_scatter_plan(const Context<Space>&, const ScatterPlanArguments&); \
  template void run(const Context<Space>&, const ScatterArguments&, const PlanHandle&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
