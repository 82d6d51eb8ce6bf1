/// \file
/// The GPU kernels on the space under test; or on the simulator, for which this file compiles them.
#include "support/simulator/gpu_under_test.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "kron/apply/gpu/launches.hpp"
#include "kron/gpu/gradient.hpp"
#include "kron/gpu/product.hpp"
#else
#include "kron/apply/vendor_blas.hpp"
#endif

#include "kron/apply/gpu/engine.hpp"
#include "kron/apply/runners.hpp"
#include "kron/gpu/kernels.hpp"
#include "kron/runners.hpp"
#include "primitives/team.hpp"

namespace kograd::test {

KronRunner gpu_kron(const impl::kron::gpu::Tuning& tuning, const GradientWatcher& watch) {
  using namespace impl::kron;
  const impl::Device device = impl::Teams<Gpu>::device(Gpu());
  return {[=](const impl::KronArguments& arguments) {
            const Problem problem = make_problem(arguments);
            if (problem.size() > 0) {
              gpu::product(Gpu(), gpu::product_params(problem, device, tuning));
            }
          },
          [=](const impl::KronGradArguments& arguments) {
            const Problem problem = make_problem(arguments);
            const gpu::GradientParams params = gpu::gradient_params(problem, device, tuning);
            if (watch) {
              watch(problem, params);
            }
            // Of just the size asked for, so that a sanitizer sees any overrun.
            const Allocation workspace = backend_memory().allocate(params.blocks.workspace_bytes);
            gpu::gradient(Gpu(), params, workspace.get());
            Kokkos::fence();
          }};
}

ApplyRunner gpu_kron_apply(const impl::kron::apply::gpu::Tuning& tuning,
                           const impl::kron::apply::Blas& blas) {
  return runner_of(
      [=](const impl::kron::apply::Problem& problem, ApplySteps& steps) {
        const Gpu space;
        impl::kron::apply::gpu::GpuEngine<Gpu> engine(space, exact_blocks(backend_memory()),
                                                      exact_blocks(backend_memory()), tuning);
        RecordingEngine recorder(engine, steps);
        solve(problem, recorder, blas);
        Kokkos::fence();
      },
      backend_memory());
}

std::function<void(const impl::kron::apply::Gemm&)> gpu_gemm() {
#ifndef KOGRAD_TEST_SIMULATES_GPU
  if (impl::kron::apply::vendor_gemm(Gpu())) {
    return [](const impl::kron::apply::Gemm& gemm) { impl::kron::apply::vendor_gemm(Gpu())(gemm); };
  }
#endif
  return {};
}

}  // namespace kograd::test
