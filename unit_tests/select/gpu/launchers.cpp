/// \file
/// The GPU regimes on the space under test; or on the simulator, for which this file compiles them.
#include "select/gpu/launchers.hpp"

#include "support/simulator/gpu_under_test.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "select/gpu/by_filter.hpp"
#include "select/gpu/by_guided_probing.hpp"
#include "select/gpu/by_network.hpp"
#include "select/gpu/by_probing.hpp"
#include "select/gpu/by_sorting.hpp"
#include "select/gpu/by_team.hpp"
#include "select/gpu/gradient.hpp"
#endif

#include "core/call.hpp"
#include "select/gpu/dispatch.hpp"
#include "select/gpu/tuning.hpp"
#include "support/backend.hpp"
#include "support/test_space.hpp"

#include <vector>

namespace kograd::test {
namespace {

/// `Gpu` runs the kernels, in the memory of TestSpace.
class GpuLaunchers final : public Launchers {
 public:
  impl::Device device() const override { return impl::Teams<Gpu>::device(Gpu()); }

  void as_planned(const impl::SelectProblem& problem) const override {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "kograd::test");
    impl::dispatch_selection(Gpu(), call, problem);
  }
  void as_planned(const impl::GradProblem& problem) const override {
    gradient(problem, impl::plan_gradient(problem, device(), impl::gpu_tuning::grad_tile));
  }

  void network(const impl::SelectProblem& problem, const bool staged) const override {
    impl::select_by_network(Gpu(), problem, staged);
  }
  void sorting(const impl::SelectProblem& problem, const bool staged) const override {
    impl::select_by_sorting(Gpu(), problem, staged);
  }
  void probing(const impl::SelectProblem& problem) const override {
    impl::select_by_probing(Gpu(), problem);
  }
  void guided_probing(const impl::SelectProblem& problem) const override {
    impl::select_by_guided_probing(Gpu(), problem);
  }
  void team(const impl::SelectProblem& problem, const impl::TeamPlan& plan) const override {
    impl::select_by_team(Gpu(), problem, plan);
  }
  void filter(const impl::SelectProblem& problem, const impl::FilterPlan& plan) const override {
    const Allocation workspace = dirty_workspace(impl::workspace_bytes(problem, plan));
    impl::select_by_filter(Gpu(), problem, plan, workspace.get());
    TestSpace().fence();
  }
  void gradient(const impl::GradProblem& problem, const impl::GradPlan& plan) const override {
    const Allocation workspace = dirty_workspace(plan.workspace_bytes);
    const Context<TestSpace> context = impl::context_of_instance(TestSpace());
    impl::Call<TestSpace> call(context, "kograd::median_grad");
    impl::share_gradient(Gpu(), problem, plan, workspace.get(),
                         call.index_errors(problem.row_length()));
    call.report_index_errors();
  }

 private:
  /// Of the exact size, so that the sanitizers see an overrun.
  static Allocation dirty_workspace(const std::size_t bytes) {
    const std::vector<std::byte> dirt(bytes + (bytes == 0 ? 1 : 0), std::byte{0xa5});
    Allocation workspace = backend_memory().allocate(dirt.size());
    backend_memory().copy_in(workspace.get(), dirt.data(), dirt.size());
    return workspace;
  }
};

}  // namespace

const Launchers& launchers() {
  static const GpuLaunchers instance;
  return instance;
}

}  // namespace kograd::test
