/// \file
/// `kron` and `kron_grad`. Each checks its arguments, and hands the problem to the CPU or GPU
/// kernels.
#include "core/host_of_call.hpp"
#include "kron/gpu/kernels.hpp"
#include "kron/host/kernels.hpp"
#include "primitives/team.hpp"

#include <kograd/impl/entry/kron_front_end.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronArguments& arguments) {
  Call<ExecSpace> call(context, kron::forward_op);
  const kron::Problem problem = kron::make_problem(arguments);
  if (problem.size() == 0) {
    return;
  }
  if constexpr (runs_on_host<ExecSpace>) {
    kron::host::product(HostOfCall<ExecSpace>(call), problem);
  } else {
    const Device device = Teams<ExecSpace>::device(call.space());
    kron::gpu::product(call.space(), kron::gpu::product_params(problem, device));
  }
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronGradArguments& arguments) {
  Call<ExecSpace> call(context, kron::gradient_op);
  const kron::Problem problem = kron::make_problem(arguments);
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> host(call);
    kron::host::gradient(host, problem);
  } else {
    const Device device = Teams<ExecSpace>::device(call.space());
    const kron::gpu::GradientParams params = kron::gpu::gradient_params(problem, device);
    kron::gpu::gradient(call.space(), params, call.workspace(params.blocks.workspace_bytes));
  }
}

#define KOGRAD_INSTANTIATE(Space)                                 \
  template void run(const Context<Space>&, const KronArguments&); \
  template void run(const Context<Space>&, const KronGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
