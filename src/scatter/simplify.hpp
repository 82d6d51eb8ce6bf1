/// \file
/// Brings a problem into the form with the fewest axes and the widest elements.
#pragma once

#include "scatter/problem.hpp"

namespace kograd::impl::scatter {

/// Drops axes of extent 1, turns complex elements into a slice axis unless they are multiplied,
/// and merges axes. With `only_moves` the elements become integers of up to 8 bytes.
/// An operand whose data is `zeros` has stride 0 on every axis, and keeps it.
void simplify(ScatterProblem& problem, bool only_moves, const void* zeros);

}  // namespace kograd::impl::scatter
