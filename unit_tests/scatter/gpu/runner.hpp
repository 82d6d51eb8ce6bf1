/// \file
/// Whole operators on the GPU engine, with a tuning of the test's choice.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/gpu/tuning.hpp"
#include "support/stored_scatter.hpp"

#include <functional>

namespace kograd::test {

/// On the GPU under test, or on a simulated GPU.
ScatterRunner gpu_runner(const impl::scatter::gpu::Tuning& tuning, bool defers_errors = false);

/// Lends that engine to `work`, and then throws what it has reported.
void with_gpu_engine(const impl::scatter::gpu::Tuning& tuning, bool defers_errors,
                     const std::function<void(impl::scatter::Engine&)>& work);

}  // namespace kograd::test
