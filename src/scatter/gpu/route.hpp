/// \file
/// Chooses how the points of a `scatter` or a `share` find their targets.
#pragma once

#include "scatter/gpu/repacking.hpp"
#include "scatter/gpu/run_plan.hpp"
#include "scatter/gpu/tile_plan.hpp"

#include <optional>
#include <variant>

namespace kograd::impl::gpu {

struct RoutePlan {
  std::variant<DirectPlan, TallyPlan, TilePlan, PartitionPlan, RunsPlan> route;
  Repacking repacking;
};

/// A DirectPlan or a TallyPlan writes only the targets that are hit, even if the problem wants them
/// all.
RoutePlan plan_route(const ScatterProblem& problem, const Setting& setting);

/// For a `share` of a ScatterPlan: tiles of whole lines, if they fill a device with a workspace of
/// at most a Total for every 32 points.
std::optional<TilePlan> plan_lean_lines(const ScatterProblem& problem, Setting setting);

}  // namespace kograd::impl::gpu
