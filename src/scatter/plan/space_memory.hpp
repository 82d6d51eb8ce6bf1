#pragma once

#include "core/space_memory.hpp"
#include "scatter/plan/build.hpp"

#include <cstddef>

namespace kograd::impl::scatter::plan {

/// The Memory of an execution space.
template <class ExecSpace>
class SpaceMemory final : public Memory {
 public:
  explicit SpaceMemory(const ExecSpace& space) : space_(space) {}

  Allocation allocate(const std::size_t bytes) override {
    return allocate_for(space_, "kograd::scatter_plan", bytes);
  }

  void read(void* const to, const void* const from, const std::size_t bytes) override {
    copy_and_wait<Kokkos::HostSpace, typename ExecSpace::memory_space>(
        space_, "kograd::scatter_plan::read", to, from, bytes);
  }

 private:
  const ExecSpace& space_;
};

}  // namespace kograd::impl::scatter::plan
