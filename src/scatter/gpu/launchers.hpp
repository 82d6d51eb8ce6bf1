/// \file
/// The launchers of the GPU regimes. Each is defined in the header named beside it, and compiled
/// for the GPU spaces by a source file; the tests also compile them for a simulated GPU.
#pragma once

#include "core/index_error_sink.hpp"
#include "primitives/team.hpp"
#include "scatter/gpu/params.hpp"
#include "scatter/gpu/repacking.hpp"
#include "scatter/gpu/segment_params.hpp"
#include "scatter/gpu/tile_params.hpp"

#include <kograd/config.hpp>

namespace kograd::impl::scatter::gpu {

// elementwise.hpp
template <class Space>
void transfer(const TeamLauncher<Space>& launcher, const TransferParams& params);
template <class Space>
void run_direct(const TeamLauncher<Space>& launcher, const DirectParams& params);
template <class Space>
void check_indices(const TeamLauncher<Space>& launcher, const CheckParams& params,
                   const IndexErrorSink& errors);
template <class Space>
void place_constants(const TeamLauncher<Space>& launcher, const Constants& constants,
                     Constants* place);

// atomic_add.hpp
template <class Space>
void add_integers(const TeamLauncher<Space>& launcher, const AtomicAddParams& params);

// transpose.hpp
template <class Space>
void transpose(const TeamLauncher<Space>& launcher, const TransposeParams& params);

// masks.hpp
template <class Space>
void count_mask(const TeamLauncher<Space>& launcher, const MaskParams& params);
template <class Space>
void list_mask(const TeamLauncher<Space>& launcher, const MaskParams& params,
               const IndexErrorSink& errors);

// sum.hpp
template <class Space>
void sum(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
         const LaunchSetup& setup);

// keys.hpp
template <class Space>
void make_keys(const TeamLauncher<Space>& launcher, const KeysParams& params);

// tiles.hpp
template <class Space>
void scatter_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const TileParams& params);
template <class Space>
void grad_in_tiles(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                   const TileParams& params);

// gather_grads.hpp
template <class Space>
void gather_target_grads(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                         const GatherGradsParams& params);

// segmented_reduce.hpp
template <class Space>
void scatter_by_segments(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                         const SegmentParams& params);
template <class Space>
void grad_by_segments(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
                      const SegmentParams& params);

// plan_replay.hpp
template <class Space>
void replay(const TeamLauncher<Space>& launcher, const ScatterProblem& problem,
            const PlannedIndex& plan, const LaunchSetup& setup);

}  // namespace kograd::impl::scatter::gpu
