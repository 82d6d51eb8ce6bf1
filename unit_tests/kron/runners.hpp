/// \file
/// Ways to run the Kronecker operators, for tests that include no Kokkos header.
#pragma once

#include "kron/gpu/tuning.hpp"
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

/// Only in the executables of a GPU, real or simulated.
KronRunner gpu_kron(const impl::kron::gpu::Tuning& tuning);

}  // namespace kograd::test
