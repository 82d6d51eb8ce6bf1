/// \file
/// Runs the steps that build a plan on the threads of a host.
#pragma once

#include "primitives/thread_group.hpp"
#include "scatter/plan/build.hpp"

#include <cstdint>
#include <functional>

namespace kograd::impl::scatter::host {

class HostBuildKernels final : public plan::BuildKernels {
 public:
  explicit HostBuildKernels(const cpu::Host& host) : host_(host) {}

  void run(std::int64_t count, const plan::BuildStep& step) override;
  plan::Sorted sort(plan::Memory& memory, std::int64_t size, std::int64_t key_count, DType type,
                    const std::function<void(plan::Numbers)>& fill) override;
  bool stages_values() const override { return false; }

 private:
  const cpu::Host& host_;
};

}  // namespace kograd::impl::scatter::host
