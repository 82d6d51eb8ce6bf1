/// \file
/// Whole operators on the GPU engine, with a tuning of the test's choice.
#pragma once

#include "scatter/gpu/tuning.hpp"
#include "support/stored_scatter.hpp"

namespace kograd::test {

/// On the space under test, where a host has warps of one lane, or on a simulated GPU.
ScatterRunner gpu_runner(const impl::gpu::Tuning& tuning, bool defers_errors = false);

}  // namespace kograd::test
