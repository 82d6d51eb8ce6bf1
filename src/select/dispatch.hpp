/// \file
/// Hands a checked problem to the regimes for CPUs or for GPUs. Both functions need at least one
/// row with one element.
#pragma once

#include "core/call.hpp"
#include "core/host_of_call.hpp"
#include "select/gpu/regimes.hpp"
#include "select/host/host.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select {

/// Lets the host's regimes, which include no Kokkos, report to an IndexErrorSink.
class PairErrorsOfCall final : public host::PairErrors {
 public:
  explicit PairErrorsOfCall(const IndexErrorSink& sink) : sink_(sink) {}

  void report(const std::int64_t position, const std::int64_t value) const override {
    sink_.report(position, value);
  }

 private:
  const IndexErrorSink& sink_;
};

template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const SelectProblem& problem) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> threads(call);
    host::run_regime(threads, problem);
  } else {
    gpu::run_regime(call.space(), call, problem);
  }
}

/// Reports bad pairs to `errors`, as `check_pair` does, and does not wait for a GPU.
template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors) {
  if constexpr (runs_on_host<ExecSpace>) {
    HostOfCall<ExecSpace> threads(call);
    host::store_gradient(threads, problem, PairErrorsOfCall(errors));
  } else {
    const gpu::GradParams params =
        gpu::grad_params(problem, Teams<ExecSpace>::device(call.space()));
    gpu::store_gradient(call.space(), problem, params, call.workspace(params.workspace_bytes),
                        errors);
  }
}

}  // namespace kograd::impl::select
