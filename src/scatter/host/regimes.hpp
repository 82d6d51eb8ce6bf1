/// \file
/// Chooses how the points of `scatter` and `share` reach a Kernel.
#pragma once

#include "scatter/host/kernel.hpp"

namespace kograd::impl::host_scatter {

/// Only regimes that cut the points of a target into pieces change how sums are grouped. Where that
/// changes bits they are chosen by shapes and indices alone, not by the number of threads.
void run_kernel(const Step& step, const ScatterProblem& problem, const Kernel& kernel);

}  // namespace kograd::impl::host_scatter
