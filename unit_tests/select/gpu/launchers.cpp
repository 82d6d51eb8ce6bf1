/// \file
/// The GPU regimes on the space under test; or on the simulator, for which this file compiles them.
#include "select/gpu/launchers.hpp"

#include "support/simulator/gpu_under_test.hpp"

#ifdef KOGRAD_TEST_SIMULATES_GPU
#include "select/gpu/bucket_select.hpp"
#include "select/gpu/gradient.hpp"
#include "select/gpu/network_select.hpp"
#include "select/gpu/pivot_select.hpp"
#include "select/gpu/radix_select.hpp"
#include "select/gpu/sample_select.hpp"
#include "select/gpu/sort_select.hpp"
#endif

#include "core/call.hpp"
#include "select/gpu/regimes.hpp"
#include "support/backend.hpp"
#include "support/test_space.hpp"

#include <vector>

namespace kograd::test {
namespace {

using namespace impl::select;
using namespace impl::select::gpu;

/// `Gpu` runs the kernels, in the memory of TestSpace.
class GpuLaunchers final : public Launchers {
 public:
  impl::Device device() const override { return impl::Teams<Gpu>::device(Gpu()); }

  void as_planned(const SelectProblem& problem) const override {
    const Context<TestSpace> context{TestSpace()};
    impl::Call<TestSpace> call(context, "kograd::test");
    run_regime(Gpu(), call, problem);
  }
  void as_planned(const GradProblem& problem) const override {
    gradient(problem, grad_params(problem, device()));
  }

  void network(const SelectProblem& problem, const bool staged) const override {
    network_select(Gpu(), problem, staged);
  }
  void sort(const SelectProblem& problem, const bool staged) const override {
    sort_select(Gpu(), problem, staged);
  }
  void pivot(const SelectProblem& problem) const override { pivot_select(Gpu(), problem); }
  void bucket(const SelectProblem& problem) const override { bucket_select(Gpu(), problem); }
  void radix(const SelectProblem& problem, const RadixSelectParams& params) const override {
    radix_select(Gpu(), problem, params);
  }
  void sample(const SelectProblem& problem, const SampleSelectParams& params) const override {
    const Allocation workspace = dirty_workspace(workspace_bytes(problem, params));
    sample_select(Gpu(), problem, params, workspace.get());
    TestSpace().fence();
  }
  void gradient(const GradProblem& problem, const GradParams& params) const override {
    const Allocation workspace = dirty_workspace(params.workspace_bytes);
    const Context<TestSpace> context = impl::context_of_instance(TestSpace());
    impl::Call<TestSpace> call(context, "kograd::median_grad");
    store_gradient(Gpu(), problem, params, workspace.get(),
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
