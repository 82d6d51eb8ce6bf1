/// \file
/// Chooses how the points of a `scatter` or a `share` find their targets.
#pragma once

#include "scatter/gpu/run_plan.hpp"
#include "scatter/gpu/tile_plan.hpp"

#include <variant>

namespace kograd::impl::gpu {

using RoutePlan = std::variant<DirectPlan, TilePlan, PartitionPlan, RunsPlan>;

/// A DirectPlan writes only the targets that are hit, even if the problem wants them all.
RoutePlan plan_route(const ScatterProblem& problem, const Setting& setting);

}  // namespace kograd::impl::gpu
