/// \file
/// `kron_apply` and `kron_apply_grad`. Each checks its arguments, and lets the schedule solve the
/// problem with the CPU or GPU engine.
#include "core/host_of_call.hpp"
#include "kron/apply/gpu/engine.hpp"
#include "kron/apply/host/engine.hpp"
#include "kron/apply/schedule.hpp"
#include "kron/apply/vendor_blas.hpp"

#include <kograd/impl/entry/kron_apply_front_end.hpp>

namespace kograd::impl {
namespace {

template <class ExecSpace>
void solve_on(Call<ExecSpace>& call, const kron::apply::Problem& problem) {
  using namespace kron::apply;
  const Allocate staging = [&call](const std::size_t bytes) { return call.staging(bytes); };
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> threads(call);
    host::HostEngine engine(threads, staging);
    solve(problem, engine, {vendor_gemm(call.space()), host::blas_min_side, host::blas_min_work});
  } else {
    gpu::GpuEngine<ExecSpace> engine(
        call.space(), [&call](const std::size_t bytes) { return call.workspace(bytes); }, staging);
    solve(problem, engine,
          {vendor_gemm(call.space()), gpu::blas_min_side(problem.type), gpu::blas_min_work});
  }
}

}  // namespace

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronApplyArguments& arguments) {
  Call<ExecSpace> call(context, kron::apply::forward_op);
  solve_on(call, kron::apply::make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronApplyGradArguments& arguments) {
  Call<ExecSpace> call(context, kron::apply::gradient_op);
  solve_on(call, kron::apply::make_problem(arguments));
}

#define KOGRAD_INSTANTIATE(Space)                                      \
  template void run(const Context<Space>&, const KronApplyArguments&); \
  template void run(const Context<Space>&, const KronApplyGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
