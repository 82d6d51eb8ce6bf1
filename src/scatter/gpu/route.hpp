/// \file
/// Chooses the *route* of a `scatter` or a `scatter_grad`, which is the algorithm by which its
/// points reach their targets.
#pragma once

#include "scatter/gpu/repacking.hpp"
#include "scatter/gpu/segment_params.hpp"
#include "scatter/gpu/tile_params.hpp"

#include <optional>
#include <variant>

namespace kograd::impl::scatter::gpu {

struct RouteParams {
  std::variant<DirectParams, AtomicAddParams, TileParams, PartitionParams, SegmentedReduceParams>
      route;
  Repacking repacking;
};

/// Takes the first of these that suits the problem: direct writes, atomic adds, line tiles, a
/// partition and a segmented reduce. The first two write only the targets that are hit, even if the
/// problem wants them all.
RouteParams choose_route(const ScatterProblem& problem, const LaunchSetup& setup);

/// For the `scatter_grad` of a plan. Returns tiles of whole lines, if these fill a device and need
/// at most one Total of workspace for every 32 points.
std::optional<TileParams> lean_line_tile_params(const ScatterProblem& problem, LaunchSetup setup);

}  // namespace kograd::impl::scatter::gpu
