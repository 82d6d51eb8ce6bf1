/// \file
/// The way into the regimes for CPUs.
#pragma once

#include "core/call.hpp"
#include "select/host/tuning.hpp"
#include "select/problem.hpp"

namespace kograd::impl {

/// Chooses a regime and runs it. \pre There is a row, and it has an element.
template <class ExecSpace>
void select_on_host(Call<ExecSpace>& call, const SelectProblem& problem,
                    const cpu::Tuning& tuning = {});

/// Stores the gradient, and reports bad pairs to `errors` (see check_pair) without waiting.
/// \pre There is a row, and it has an element.
template <class ExecSpace>
void grad_on_host(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors,
                  const cpu::Tuning& tuning = {});

}  // namespace kograd::impl
