#pragma once

#include "primitives/kokkos_compat.hpp"
#include "scatter/plan/backend.hpp"

#include <cstddef>
#include <string>

namespace kograd::impl::planned {

/// The Memory of an execution space.
template <class ExecSpace>
class SpaceMemory final : public Memory {
 public:
  explicit SpaceMemory(const ExecSpace& space) : space_(space) {}

  /// Freeing needs no fence: Kokkos waits for the device before it frees device memory.
  Allocation allocate(const std::size_t bytes) override {
    using View = Kokkos::View<std::byte*, typename ExecSpace::memory_space>;
    const auto view =
        std::make_shared<View>(Kokkos::view_alloc(space_, Kokkos::WithoutInitializing,
                                                  std::string("kograd::scatter_plan")),
                               bytes);
    return {view, view->data()};
  }

  void read(void* const to, const void* const from, const std::size_t bytes) override {
    Kokkos::deep_copy(
        space_, Bytes<char, Kokkos::HostSpace>(static_cast<char*>(to), bytes),
        Bytes<const char, typename ExecSpace::memory_space>(static_cast<const char*>(from), bytes));
    fence(space_, "kograd::scatter_plan::read");
  }

 private:
  template <class Byte, class MemorySpace>
  using Bytes = Kokkos::View<Byte*, MemorySpace, Kokkos::MemoryUnmanaged>;

  const ExecSpace& space_;
};

}  // namespace kograd::impl::planned
