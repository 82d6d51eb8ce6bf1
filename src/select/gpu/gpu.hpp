/// \file
/// The way into the regimes for GPUs.
#pragma once

#include "core/call.hpp"
#include "select/problem.hpp"

namespace kograd::impl {

/// Chooses a regime and queues it. \pre There is a row, and it has an element.
template <class ExecSpace>
void select_on_gpu(Call<ExecSpace>& call, const SelectProblem& problem);

/// Queues the gradient, which reports bad pairs to `errors`.
/// \pre There is a row, and it has an element.
template <class ExecSpace>
void grad_on_gpu(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors);

}  // namespace kograd::impl
