/// \file
/// Ways to run the Kronecker operators, for tests that include no Kokkos header.
#pragma once

#include "kron/gpu/params.hpp"
#include "support/backend.hpp"

#include <kograd/impl/entry/kron_arguments.hpp>

#include <functional>

namespace kograd::test {

struct KronRunner {
  std::function<void(const impl::KronArguments&)> forward;
  std::function<void(const impl::KronGradArguments&)> gradient;
  const Memory* memory = &backend_memory();
};

/// The library's own choices, on the default instance of the space under test.
KronRunner library_kron();

/// Is shown the problem and the launch parameters of each gradient that a runner launches.
using GradientWatcher =
    std::function<void(const impl::kron::Problem&, const impl::kron::gpu::GradientParams&)>;

/// Only in the executables of a GPU, real or simulated.
KronRunner gpu_kron(const impl::kron::gpu::Tuning& tuning, const GradientWatcher& watch = {});

/// Whether `blocks` hold the factor that `hold` asks for.
inline bool holds_factor(const impl::kron::Blocks& blocks, const impl::kron::Problem& problem,
                         const impl::kron::Hold hold) {
  const impl::kron::Factor& wanted =
      hold == impl::kron::Hold::inner ? problem.inner : problem.outer;
  return blocks.held.values == wanted.values && blocks.held.gradient == wanted.gradient;
}

}  // namespace kograd::test
