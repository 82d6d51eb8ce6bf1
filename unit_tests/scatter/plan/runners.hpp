/// \file
/// Operators with a plan that is built from their index, or from the one index tensor of their key.
#pragma once

#include "scatter/gpu/tuning.hpp"
#include "scatter/plan/tuning.hpp"
#include "support/stored_scatter.hpp"

namespace kograd::test {

using PlanTuning = impl::scatter::plan::Tuning;

/// On the space under test, or on a simulated GPU.
ScatterRunner plan_runner(const PlanTuning& tuning);

/// Only on the simulated GPU, with this tuning of its kernels.
ScatterRunner plan_runner(const PlanTuning& tuning, const impl::scatter::gpu::Tuning& of_gpu);

/// On the first host space of the build, for tensors in `host_memory()`. \pre There is one.
ScatterRunner host_plan_runner(const PlanTuning& tuning);

}  // namespace kograd::test
