/// \file
/// A replay in two steps, for values that lie scattered beyond the cache of a GPU.
#pragma once

#include "scatter/gpu/plans.hpp"
#include "scatter/plan/replay.hpp"

#include <optional>

namespace kograd::impl::planned {

struct Staging {
  gpu::DirectPlan gather;  ///< Of the values, into the workspace.
  Replay replay;           ///< Reads them there.
};

/// Nothing unless the plan is made for it, and the step folds single values that are evenly spaced.
std::optional<Staging> plan_staging(const ScatterProblem& problem, const PlannedIndex& plan,
                                    const gpu::RuleSizes& rule, const gpu::Setting& setting);

}  // namespace kograd::impl::planned
