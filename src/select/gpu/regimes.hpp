/// \file
/// The GPU regimes. Each is defined in the header of its name, and compiled for the GPU spaces by
/// the source file beside it; the tests also compile them for a simulated GPU.
#pragma once

#include "core/index_error_sink.hpp"
#include "primitives/team.hpp"
#include "select/gpu/plan.hpp"
#include "select/problem.hpp"

#include <cstddef>

namespace kograd::impl {

/// The plain median of short rows. \pre The row length is at most `max_network_length`.
template <class Space>
void select_by_network(const Space& space, const SelectProblem& problem, bool staged);

/// Rows in the registers of some lanes. \pre The row length is at most `max_lanes_length`.
template <class Space>
void select_by_sorting(const Space& space, const SelectProblem& problem, bool staged);

/// The plain median of middle rows, in the registers of some lanes.
/// \pre The row length is at most `max_lanes_length`.
template <class Space>
void select_by_probing(const Space& space, const SelectProblem& problem);

/// Middle rows, in the registers of a team. \pre The length is at most `max_guided_length`.
template <class Space>
void select_by_guided_probing(const Space& space, const SelectProblem& problem);

/// Middle rows, streamed by one team each.
template <class Space>
void select_by_team(const Space& space, const SelectProblem& problem, const TeamPlan& plan);

/// Long rows, each split over many teams. Needs `workspace_bytes(problem, plan)`.
template <class Space>
void select_by_filter(const Space& space, const SelectProblem& problem, const FilterPlan& plan,
                      std::byte* workspace);

/// Needs `plan.workspace_bytes`.
template <class Space>
void share_gradient(const Space& space, const GradProblem& problem, const GradPlan& plan,
                    std::byte* workspace, const IndexErrorSink& errors);

}  // namespace kograd::impl
