/// \file
/// Runs whole operators on the Engine for CPUs, with any Tuning and any number of threads.
#pragma once

#include "scatter/host/engine.hpp"
#include "support/stored_scatter.hpp"

#include <optional>
#include <set>
#include <string>

namespace kograd::test {

using ScatterTuning = impl::scatter::host::Tuning;

/// What a call did beside writing its outputs.
struct EngineTrace {
  std::set<std::string> steps;  ///< The labels of its kernels, without "kograd::scatter::".
  std::size_t workspace_bytes = 0;
  std::optional<impl::scatter::host::IndexError> error;
};

/// The tensors are in `host_memory()`. Each request for workspace gets a new, poisoned allocation.
EngineTrace run_forced(const StoredScatter& call, const ScatterTuning& tuning, int threads);

}  // namespace kograd::test
