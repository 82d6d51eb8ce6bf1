/// \file
/// Ways to run `kron_apply` and its gradient, for tests that include no Kokkos header.
#pragma once

#include "kron/apply/gpu/tuning.hpp"
#include "kron/apply/schedule.hpp"
#include "support/backend.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace kograd::test {

/// The steps that the schedule gave to an engine. Their tensors may be gone.
struct ApplySteps {
  std::vector<impl::kron::apply::Pass> passes;
  std::vector<impl::kron::apply::MatrixProduct> products;

  /// Without those that an engine itself adds to a pass or a product.
  std::vector<impl::kron::apply::Fold> folds;
};

/// Notes each step outside a dry run, and hands everything on to another engine.
class RecordingEngine final : public impl::kron::apply::Engine {
 public:
  RecordingEngine(Engine& engine, ApplySteps& steps) : engine_(engine), steps_(steps) {}

  bool can_fuse(const impl::kron::apply::FusionCandidate& candidate) const override {
    return engine_.can_fuse(candidate);
  }
  impl::kron::apply::ChunkLimits chunk_limits() const override { return engine_.chunk_limits(); }
  std::byte* staging(const std::size_t bytes) override { return engine_.staging(bytes); }
  void set_dry_run(const bool is_dry) override { engine_.set_dry_run(is_dry); }
  bool is_dry_run() const override { return engine_.is_dry_run(); }

  void run(const impl::kron::apply::Pass& pass) override { note_and_run(pass, steps_.passes); }
  void run(const impl::kron::apply::MatrixProduct& product) override {
    note_and_run(product, steps_.products);
  }
  void run(const impl::kron::apply::Fold& fold) override { note_and_run(fold, steps_.folds); }

 private:
  template <class Step>
  void note_and_run(const Step& step, std::vector<Step>& list) {
    if (!is_dry_run()) {
      list.push_back(step);
    }
    engine_.run(step);
  }

  Engine& engine_;
  ApplySteps& steps_;
};

struct ApplyRunner {
  std::function<void(const impl::KronApplyArguments&)> forward;
  std::function<void(const impl::KronApplyGradArguments&)> gradient;
  const Memory* memory = &backend_memory();
  std::shared_ptr<ApplySteps> steps =
      nullptr;  ///< Of all calls so far. The library's runner has none.
};

/// Checks the arguments as the library does, and calls `solve(problem, steps)`.
template <class Solve>
ApplyRunner runner_of(const Solve& solve, const Memory& memory) {
  const auto steps = std::make_shared<ApplySteps>();
  const auto run = [solve, steps](const auto& arguments) {
    solve(impl::kron::apply::make_problem(arguments), *steps);
  };
  return {run, run, &memory, steps};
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
