/// \file
/// The GPU kernels on the space under test; or on the simulator, for which this file compiles them.
#include "gpu/gpu_under_test.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "kron/apply/gpu/launches.hpp"
#include "kron/gpu/gradient.hpp"
#include "kron/gpu/product.hpp"
#include "kron/one_lane_gpu.hpp"
#endif

#include "kron/apply/gpu/engine.hpp"
#include "kron/apply/runners.hpp"
#include "kron/gpu/kernels.hpp"
#include "kron/runners.hpp"
#include "primitives/team.hpp"

namespace kograd::test {
namespace {

template <class Space>
KronRunner kron_on(const impl::kronecker::gpu::Tuning& tuning) {
  using namespace impl::kronecker;
  const impl::Device device = impl::Teams<Space>::device(Space());
  return {[=](const impl::KronArguments& arguments) {
            const Problem problem = make_problem(arguments);
            if (problem.size() > 0) {
              gpu::product(Space(), gpu::plan_product(problem, device, tuning));
            }
          },
          [=](const impl::KronGradArguments& arguments) {
            const gpu::GradientPlan plan =
                gpu::plan_gradient(make_problem(arguments), device, tuning);
            // Of just the size asked for, so that a sanitizer sees any overrun.
            const Allocation workspace = backend_memory().allocate(plan.blocks.workspace_bytes);
            gpu::gradient(Space(), plan, workspace.get());
            Kokkos::fence();
          }};
}

template <class Space>
ApplyRunner kron_apply_on(const impl::kron_apply::gpu::Tuning& tuning) {
  return runner_of(
      [=](const impl::kron_apply::Problem& problem) {
        const Space space;
        impl::kron_apply::gpu::GpuEngine<Space> engine(space, exact_blocks(backend_memory()),
                                                       exact_blocks(backend_memory()), tuning);
        solve(problem, engine, {});
        Kokkos::fence();
      },
      backend_memory());
}

}  // namespace

KronRunner gpu_kron(const impl::kronecker::gpu::Tuning& tuning) { return kron_on<Gpu>(tuning); }

ApplyRunner gpu_kron_apply(const impl::kron_apply::gpu::Tuning& tuning) {
  return kron_apply_on<Gpu>(tuning);
}

#ifdef KOGRAD_TEST_SIMULATES_GPU
KronRunner one_lane_kron(const impl::kronecker::gpu::Tuning& tuning) {
  return kron_on<OneLaneGpu>(tuning);
}

ApplyRunner one_lane_kron_apply(const impl::kron_apply::gpu::Tuning& tuning) {
  return kron_apply_on<OneLaneGpu>(tuning);
}
#endif

}  // namespace kograd::test
