/// \file
/// The GPU of a file that is compiled for the space under test, or for the simulator.
#pragma once

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "support/simulator/simulated_teams.hpp"
#else
#include "support/test_space.hpp"
#endif

namespace kograd::test {

#ifdef KOGRAD_TEST_SIMULATES_GPU
using Gpu = SimulatedGpu;
#else
using Gpu = TestSpace;
#endif

}  // namespace kograd::test
