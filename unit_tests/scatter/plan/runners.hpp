/// \file
/// Operators along an axis, each with a plan that is built from its index.
#pragma once

#include "scatter/gpu/tuning.hpp"
#include "scatter/plan/tuning.hpp"
#include "support/stored_scatter.hpp"

#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <variant>

namespace kograd::test {

using PlanTuning = impl::scatter::plan::Tuning;

/// On the space under test, or on a simulated GPU.
ScatterRunner plan_runner(const PlanTuning& tuning);

/// Only on the simulated GPU, with this tuning of its kernels.
ScatterRunner plan_runner(const PlanTuning& tuning, const impl::scatter::gpu::Tuning& of_gpu);

/// On the first host space of the build, for tensors in `host_memory()`. \pre There is one.
ScatterRunner host_plan_runner(const PlanTuning& tuning);

inline impl::ScatterPlanArguments plan_arguments(const impl::ScatterArguments& arguments) {
  if (const auto* call = std::get_if<impl::PutAlongAxisArguments>(&arguments)) {
    return {call->index, call->x.shape, call->axis};
  }
  if (const auto* call = std::get_if<impl::PutAlongAxisGradArguments>(&arguments)) {
    return {call->index, call->out_grad.shape, call->axis};
  }
  if (const auto* call = std::get_if<impl::TakeAlongAxisArguments>(&arguments)) {
    return {call->index, call->x.shape, call->axis};
  }
  const auto& call = std::get<impl::TakeAlongAxisGradArguments>(arguments);
  return {call.index, call.x_grad.tensor.shape, call.axis};
}

}  // namespace kograd::test
