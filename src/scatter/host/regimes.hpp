/// \file
/// Chooses the *regime* of a `scatter` or a `scatter_grad`, which is the algorithm by which its
/// points reach a Kernel.
#pragma once

#include "scatter/host/kernel.hpp"

namespace kograd::impl::scatter::host {

/// Only regimes that cut the points of a target into pieces change how sums are grouped. Where that
/// changes bits they are chosen by shapes and indices alone, not by the number of threads.
void run_kernel(const Step& step, const ScatterProblem& problem, const Kernel& kernel);

}  // namespace kograd::impl::scatter::host
