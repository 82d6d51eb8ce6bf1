/// \file
/// The steps of scatter/engine.hpp that work on a ScatterProblem.
#pragma once

#include "scatter/host/box.hpp"

namespace kograd::impl::host_scatter {

void transfer(const Step& step, const ScatterProblem& problem);
void scatter(const Step& step, const ScatterProblem& problem);
void share(const Step& step, const ScatterProblem& problem);
void sum(const Step& step, const ScatterProblem& problem);

/// Here `result` may also be added to, or be wider than `x`.
void gather(const Step& step, const ScatterProblem& problem);

/// Whether `share` gives all of `out_grad` to every operand. Only `result` then needs the indices.
bool is_mere_copy(const ScatterProblem& problem);

/// Copies or adds `source` to `out`, all over the region.
void transfer_region(const Step& step, const ScatterProblem& problem, const Operand& source);

/// One block of `transfer`, for a problem with a `mask`.
void transfer_block(const ScatterProblem& problem, const Site& site, Range rows);

}  // namespace kograd::impl::host_scatter
