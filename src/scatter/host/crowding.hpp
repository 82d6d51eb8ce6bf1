/// \file
/// Chooses the totals of a sum of `float` or 16-bit floats.
#pragma once

#include "scatter/host/iteration_space.hpp"

namespace kograd::impl::scatter::host {

/// Whether they should be `double`. If not, no target has more than `max_float_chain` points. The
/// answer follows from the shapes and the indices, and not from the number of threads.
bool wants_wide_totals(const Step& step, const ScatterProblem& problem);

}  // namespace kograd::impl::scatter::host
