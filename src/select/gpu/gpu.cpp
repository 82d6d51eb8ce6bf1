#include "select/gpu/gpu.hpp"

#include "select/gpu/regimes.hpp"
#include "select/gpu/tuning.hpp"

namespace kograd::impl {

template <class ExecSpace>
void select_on_gpu(Call<ExecSpace>& call, const SelectProblem& problem) {
  const ExecSpace& space = call.space();
  const Device device = Teams<ExecSpace>::device(space);
  switch (choose_regime(problem, device)) {
    case GpuRegime::network:
      return select_by_network(space, problem, should_stage(problem));
    case GpuRegime::sorting:
      return select_by_sorting(space, problem, should_stage(problem));
    case GpuRegime::probing:
      return select_by_probing(space, problem);
    case GpuRegime::guided_probing:
      return select_by_guided_probing(space, problem);
    case GpuRegime::team:
      return select_by_team(space, problem, plan_team(problem, device));
    case GpuRegime::filter:
      const FilterPlan plan = plan_filter(problem, device);
      return select_by_filter(space, problem, plan, call.workspace(workspace_bytes(problem, plan)));
  }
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
