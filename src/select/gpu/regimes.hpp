/// \file
/// The regimes for GPUs, and the choice among them. Each is defined in the header of its name, and
/// compiled for the GPU spaces by the source file beside it. The tests also compile them for a
/// simulated GPU.
#pragma once

#include "core/call.hpp"
#include "primitives/team.hpp"
#include "select/gpu/params.hpp"
#include "select/problem.hpp"

#include <cstddef>

namespace kograd::impl::select::gpu {

/// The plain median of short rows. \pre The row length is at most `max_network_length`.
template <class Space>
void network_select(const Space& space, const SelectProblem& problem, bool staged);

/// Any queries, on rows in the registers of part of a warp.
/// \pre The row length is at most `max_lanes_length`.
template <class Space>
void sort_select(const Space& space, const SelectProblem& problem, bool staged);

/// The plain median of rows in the registers of part of a warp.
/// \pre The row length is at most `max_lanes_length`.
template <class Space>
void pivot_select(const Space& space, const SelectProblem& problem);

/// Any queries, on rows in the registers of a team.
/// \pre The row length is at most `max_bucket_length`.
template <class Space>
void bucket_select(const Space& space, const SelectProblem& problem);

/// Longer rows, each of which one team streams from memory.
template <class Space>
void radix_select(const Space& space, const SelectProblem& problem,
                  const RadixSelectParams& params);

/// Long rows, each split over many teams. `workspace` must have `workspace_bytes(problem, params)`.
template <class Space>
void sample_select(const Space& space, const SelectProblem& problem,
                   const SampleSelectParams& params, std::byte* workspace);

/// Reports bad pairs to `errors`. `workspace` must have `params.workspace_bytes`.
template <class Space>
void store_gradient(const Space& space, const GradProblem& problem, const GradParams& params,
                    std::byte* workspace, const IndexErrorSink& errors);

/// Launches the regime that suits the problem. `Space` runs the kernels: it is `CallSpace`, except
/// on a simulated GPU.
template <class Space, class CallSpace>
void run_regime(const Space& space, Call<CallSpace>& call, const SelectProblem& problem) {
  const Device device = Teams<Space>::device(space);
  switch (choose_regime(problem, device)) {
    case Regime::network:
      return network_select(space, problem, should_stage(problem));
    case Regime::sort:
      return sort_select(space, problem, should_stage(problem));
    case Regime::pivot:
      return pivot_select(space, problem);
    case Regime::bucket:
      return bucket_select(space, problem);
    case Regime::radix:
      return radix_select(space, problem, radix_select_params(problem, device));
    case Regime::sample:
      const SampleSelectParams params = sample_select_params(problem, device);
      return sample_select(space, problem, params,
                           call.workspace(workspace_bytes(problem, params)));
  }
}

}  // namespace kograd::impl::select::gpu
