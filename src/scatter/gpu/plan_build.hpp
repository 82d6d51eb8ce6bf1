/// \file
/// Runs the steps that build a plan on a GPU.
#pragma once

#include "scatter/gpu/setup.hpp"
#include "scatter/plan/build.hpp"

#include <cstdint>
#include <functional>
#include <variant>

namespace kograd::impl::scatter::gpu {

template <class Step>
struct RunBuildStep : KernelLimits<40> {
  Step step;
  std::int64_t count;

  template <class Team>
  KOGRAD_FUNCTION void operator()(const Team& team) const {
    if (thread_number(team) < count) {
      step(thread_number(team));
    }
  }
};

/// `Space` runs the kernels. It may be a simulated GPU.
template <class Space>
class GpuBuildKernels final : public plan::BuildKernels {
 public:
  explicit GpuBuildKernels(const Space& space, const Tuning& tuning = {})
      : launcher_{space}, setup_(setup_for(space, tuning, {})) {}

  void run(const std::int64_t count, const plan::BuildStep& step) override {
    std::visit(
        [&](const auto& any) {
          launcher_.launch(any.label, League::for_each_of(count, setup_.elementwise_team_size()),
                           RunBuildStep<std::decay_t<decltype(any)>>{{}, any, count});
        },
        step);
  }

  plan::Sorted sort(plan::Memory& memory, const std::int64_t size, const std::int64_t key_count,
                    const DType type, const std::function<void(plan::Numbers)>& fill) override {
    WorkspaceLayout layout;
    const SortBuilder sorter({size, key_count, 0, type, {}}, setup_.tuning.sort, layout);
    const plan::Allocation allocation = memory.allocate(layout.bytes());
    const SortParams params = sorter.in(allocation.get());
    fill({params.keys[0]});
    radix_sort(launcher_, params);
    return {allocation, {params.sorted_keys()}, {params.sorted_payloads()}};
  }

  bool stages_values() const override { return true; }

 private:
  TeamLauncher<Space> launcher_;
  LaunchSetup setup_;
};

}  // namespace kograd::impl::scatter::gpu
