#include "select/gpu/gpu.hpp"

#include "select/gpu/dispatch.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class ExecSpace>
void select_on_gpu(Call<ExecSpace>& call, const SelectProblem& problem) {
  dispatch_selection(call.space(), call, problem);
}

template <class ExecSpace>
void grad_on_gpu(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors) {
  const GradPlan plan =
      plan_gradient(problem, Teams<ExecSpace>::device(call.space()), gpu_tuning::grad_tile);
  share_gradient(call.space(), problem, plan, call.workspace(plan.workspace_bytes), errors);
}

#define KOGRAD_INSTANTIATE(Space)                                  \
  template void select_on_gpu(Call<Space>&, const SelectProblem&); \
  template void grad_on_gpu(Call<Space>&, const GradProblem&, const IndexErrorSink&);
KOGRAD_FOR_EACH_GPU_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
