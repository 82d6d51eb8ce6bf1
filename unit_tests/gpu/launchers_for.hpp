#pragma once

#include "core/call.hpp"
#include "gpu/launchers.hpp"
#include "select/gpu/regimes.hpp"
#include "support/backend.hpp"
#include "support/test_space.hpp"

#include <vector>

namespace kograd::test {

/// `Space` runs the kernels, in the memory of TestSpace.
template <class Space>
class LaunchersFor final : public Launchers {
 public:
  impl::Device device() const override { return impl::Teams<Space>::device(Space()); }

  void network(const impl::SelectProblem& problem, const bool staged) const override {
    impl::select_by_network(Space(), problem, staged);
  }
  void sorting(const impl::SelectProblem& problem, const bool staged) const override {
    impl::select_by_sorting(Space(), problem, staged);
  }
  void probing(const impl::SelectProblem& problem) const override {
    impl::select_by_probing(Space(), problem);
  }
  void guided_probing(const impl::SelectProblem& problem) const override {
    impl::select_by_guided_probing(Space(), problem);
  }
  void team(const impl::SelectProblem& problem, const impl::TeamPlan& plan) const override {
    impl::select_by_team(Space(), problem, plan);
  }
  void filter(const impl::SelectProblem& problem, const impl::FilterPlan& plan) const override {
    const Allocation workspace = dirty_workspace(impl::workspace_bytes(problem, plan));
    impl::select_by_filter(Space(), problem, plan, workspace.get());
    TestSpace().fence();
  }
  void gradient(const impl::GradProblem& problem, const impl::GradPlan& plan) const override {
    const Allocation workspace = dirty_workspace(plan.workspace_bytes);
    const Context<TestSpace> context = impl::context_of_instance(TestSpace());
    impl::Call<TestSpace> call(context, "kograd::median_grad");
    impl::share_gradient(Space(), problem, plan, workspace.get(),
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

}  // namespace kograd::test
