/// \file
/// Splits a replay into two steps, for values that lie scattered beyond the cache of a GPU.
#pragma once

#include "scatter/gpu/params.hpp"
#include "scatter/plan/replay.hpp"

#include <optional>

namespace kograd::impl::scatter::gpu {

using plan::Replay;
namespace operand = plan::operand;

struct Staging {
  DirectParams gather;  ///< Gathers the values into the workspace.
  Replay replay;        ///< Reads them there.
};

/// Returns nothing unless the plan was built for staging, and the step reduces single values that
/// are evenly spaced.
std::optional<Staging> staging_params(const ScatterProblem& problem, const PlannedIndex& plan,
                                      const RuleSizes& rule, const LaunchSetup& setup);

}  // namespace kograd::impl::scatter::gpu
