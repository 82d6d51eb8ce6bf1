/// \file
/// Runs a selection in the GPU regime that suits it.
#pragma once

#include "core/call.hpp"
#include "select/gpu/regimes.hpp"

namespace kograd::impl {

/// `Space` runs the kernels. It is `CallSpace`, except for a simulated GPU.
template <class Space, class CallSpace>
void dispatch_selection(const Space& space, Call<CallSpace>& call, const SelectProblem& problem) {
  const Device device = Teams<Space>::device(space);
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

}  // namespace kograd::impl
