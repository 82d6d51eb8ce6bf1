/// \file
/// The steps of scatter/engine.hpp that work on a ScatterProblem.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/host/iteration_space.hpp"

namespace kograd::impl::scatter::host {

void transfer(const Step& step, const ScatterProblem& problem);
void scatter(const Step& step, const ScatterProblem& problem);
void scatter_grad(const Step& step, const ScatterProblem& problem);
void sum(const Step& step, const ScatterProblem& problem);

void replay(Host& host, const ScatterProblem& problem, const PlannedIndex& plan);

/// Here `result` may also be added to, or be wider than `x`.
void gather(const Step& step, const ScatterProblem& problem);

/// Whether `scatter_grad` gives all of `out_grad` to every operand. Only `result` then needs the
/// indices.
bool is_mere_copy(const ScatterProblem& problem);

/// Copies or adds `source` to `out`, all over the region.
void transfer_region(const Step& step, const ScatterProblem& problem, const Operand& source);

/// One block of `transfer`, for a problem with a `mask`.
void transfer_block(const ScatterProblem& problem, const TileOrigin& origin, Range rows);

}  // namespace kograd::impl::scatter::host
