/// \file
/// The Kronecker operators: check, then hand over to the kernels of the space.
#include "core/host_of_call.hpp"
#include "kron/gpu/kernels.hpp"
#include "kron/host/kernels.hpp"
#include "primitives/team.hpp"

#include <kograd/impl/entry/kron_front_end.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronArguments& arguments) {
  Call<ExecSpace> call(context, kronecker::forward_op);
  const kronecker::Problem problem = kronecker::make_problem(arguments);
  if (problem.size() == 0) {
    return;
  }
  if constexpr (runs_on_host<ExecSpace>) {
    kronecker::host::product(HostOfCall<ExecSpace>(call), problem);
  } else {
    const Device device = Teams<ExecSpace>::device(call.space());
    kronecker::gpu::product(call.space(), kronecker::gpu::plan_product(problem, device));
  }
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronGradArguments& arguments) {
  Call<ExecSpace> call(context, kronecker::gradient_op);
  const kronecker::Problem problem = kronecker::make_problem(arguments);
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> host(call);
    kronecker::host::gradient(host, problem);
  } else {
    const Device device = Teams<ExecSpace>::device(call.space());
    const kronecker::gpu::GradientPlan plan = kronecker::gpu::plan_gradient(problem, device);
    kronecker::gpu::gradient(call.space(), plan, call.workspace(plan.blocks.workspace_bytes));
  }
}

#define KOGRAD_INSTANTIATE(Space)                                 \
  template void run(const Context<Space>&, const KronArguments&); \
  template void run(const Context<Space>&, const KronGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
