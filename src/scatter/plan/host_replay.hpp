#pragma once

#include "scatter/plan/backend.hpp"

namespace kograd::impl::planned {

/// Kernels::replay on a host.
void replay_on_host(cpu::Host& host, const ScatterProblem& problem, const PlannedIndex& plan);

}  // namespace kograd::impl::planned
