#include "select/dispatch.hpp"

#include "core/host_of_call.hpp"
#include "select/gpu/regimes.hpp"
#include "select/host/host.hpp"

namespace kograd::impl::select {

template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const SelectProblem& problem) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> threads(call);
    host::run_regime(threads, problem);
  } else {
    gpu::run_regime(call.space(), call, problem);
  }
}

template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> threads(call);
    host::store_gradient(threads, problem, host::PairErrors(errors));
  } else {
    const gpu::GradParams params =
        gpu::grad_params(problem, Teams<ExecSpace>::device(call.space()));
    gpu::store_gradient(call.space(), problem, params, call.workspace(params.workspace_bytes),
                        errors);
  }
}

#define KOGRAD_INSTANTIATE(Space)                             \
  template void dispatch(Call<Space>&, const SelectProblem&); \
  template void dispatch(Call<Space>&, const GradProblem&, const IndexErrorSink&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl::select
