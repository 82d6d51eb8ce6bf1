/// \file
/// The launchers of the GPU regimes. Each is defined in the header named beside it, and compiled
/// for the GPU spaces by a source file; the tests also compile them for a simulated GPU.
#pragma once

#include "core/index_error_sink.hpp"
#include "primitives/team.hpp"
#include "scatter/gpu/plans.hpp"
#include "scatter/gpu/repacking.hpp"
#include "scatter/gpu/run_plan.hpp"
#include "scatter/gpu/tile_plan.hpp"

#include <kograd/config.hpp>

namespace kograd::impl::gpu {

// streams.hpp
template <class Space>
void transfer(const TeamLauncher<Space>& launcher, const TransferPlan& plan);
template <class Space>
void go_directly(const TeamLauncher<Space>& launcher, const DirectPlan& plan);
template <class Space>
void check_indices(const TeamLauncher<Space>& launcher, const CheckPlan& plan,
                   const IndexErrorSink& errors);
template <class Space>
void place_constants(const TeamLauncher<Space>& launcher, const Constants& constants,
                     Constants* place);

// tally.hpp
template <class Space>
void tally(const TeamLauncher<Space>& launcher, const TallyPlan& plan);

// transpose.hpp
template <class Space>
void transpose(const TeamLauncher<Space>& launcher, const TransposePlan& plan);

// masks.hpp
template <class Space>
void count_mask(const TeamLauncher<Space>& launcher, const MaskPlan& plan);
template <class Space>
void list_mask(const TeamLauncher<Space>& launcher, const MaskPlan& plan,
               const IndexErrorSink& errors);

// sum.hpp
template <class Space>
void sum(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
         const Setting& setting);

// sort.hpp
template <class Space>
void make_keys(const TeamLauncher<Space>& launcher, const KeysPlan& plan);
template <class Space>
void sort(const TeamLauncher<Space>& launcher, const SortPlan& plan);

// tiles.hpp
template <class Space>
void scatter_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const TilePlan& plan);
template <class Space>
void share_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                    const TilePlan& plan);

// verdicts.hpp
template <class Space>
void read_verdicts(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const VerdictsPlan& plan);

// runs.hpp
template <class Space>
void scatter_in_runs(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                     const RunPlan& plan);
template <class Space>
void share_in_runs(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const RunPlan& plan);

}  // namespace kograd::impl::gpu
