/// \file
/// Hands a checked problem to the regimes for CPUs or for GPUs. Both functions need at least one
/// row with one element.
#pragma once

#include "core/call.hpp"
#include "select/problem.hpp"

namespace kograd::impl::select {

template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const SelectProblem& problem);

/// Reports bad pairs to `errors`, as `check_pair` does, and does not wait for a GPU.
template <class ExecSpace>
void dispatch(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors);

}  // namespace kograd::impl::select
