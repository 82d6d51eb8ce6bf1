/// \file
/// Ways to run `kron_apply` and its gradient, for tests that include no Kokkos header.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/schedule.hpp"
#include "support/backend.hpp"

#include <functional>
#include <memory>

namespace kograd::test {

struct ApplyRunner {
  std::function<void(const impl::KronApplyArguments&)> forward;
  std::function<void(const impl::KronApplyGradArguments&)> gradient;
  const Memory* memory = &backend_memory();
};

/// Checks the arguments as the library does, and hands the problem to `solve`.
template <class Solve>
ApplyRunner runner_of(const Solve& solve, const Memory& memory) {
  const auto run = [solve](const auto& arguments) {
    solve(impl::kron::apply::make_problem(arguments));
  };
  return {run, run, &memory};
}

/// Each request gets just its size, so that a sanitizer sees any overrun. The blocks last as long
/// as the function does.
inline impl::kron::apply::Allocate exact_blocks(const Memory& memory) {
  return [&memory, blocks = std::make_shared<std::vector<Allocation>>()](const std::size_t bytes) {
    return blocks->emplace_back(memory.allocate(bytes)).get();
  };
}

/// The library's own choices, on the default instance of the space under test.
ApplyRunner library_kron_apply();

/// Only in the executables of a GPU, real or simulated.
ApplyRunner gpu_kron_apply(const impl::kron::apply::gpu::Tuning& tuning,
                           const impl::kron::apply::Blas& blas = {});

/// Returns the GEMM of the GPU's BLAS. It is empty in the simulator and in a build without one.
std::function<void(const impl::kron::apply::Gemm&)> gpu_gemm();

}  // namespace kograd::test
