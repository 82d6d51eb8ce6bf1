/// \file
/// Allocates and copies bytes for an execution space instance, and fences no other.
#pragma once

#include "primitives/kokkos_compat.hpp"

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace kograd::impl {

using Allocation = std::shared_ptr<std::byte>;

/// Not a View, as Kokkos 4 fences every instance of every space before it frees host memory.
/// Profiling tools are told all the same.
inline Allocation allocate_on_host(const char* label, const std::size_t bytes) {
  constexpr std::align_val_t alignment{64};
  auto* const data = static_cast<std::byte*>(::operator new(bytes, alignment, std::nothrow));
  if (data == nullptr) {
    throw std::runtime_error(label + (": failed to allocate " + std::to_string(bytes)) +
                             " bytes of host memory");
  }
  const auto host = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
  Allocation allocation(data, [=](std::byte* const block) {
    if (Kokkos::Tools::profileLibraryLoaded()) {
      Kokkos::Tools::deallocateData(host, label, block, bytes);
    }
    ::operator delete(block, alignment);
  });
  if (Kokkos::Tools::profileLibraryLoaded()) {
    Kokkos::Tools::allocateData(host, label, data, bytes);
  }
  return allocation;
}

/// Uninitialised, and aligned to 64 bytes. `label` must be a literal. It may be freed while kernels
/// are queued: those of a host have finished, and a GPU's runtime waits before it frees.
/// \throws std::runtime_error if there is not enough memory.
template <class ExecSpace, class MemorySpace = typename ExecSpace::memory_space>
Allocation allocate_for([[maybe_unused]] const ExecSpace& space, const char* label,
                        const std::size_t bytes) {
  Allocation allocation;
  if constexpr (std::is_same_v<MemorySpace, Kokkos::HostSpace>) {
    allocation = allocate_on_host(label, bytes);
  } else {
    const auto view =
        std::make_shared<Kokkos::View<std::byte*, Kokkos::Device<ExecSpace, MemorySpace>>>(
            Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string(label)), bytes);
    allocation = Allocation(view, view->data());
  }
  return allocation;
}

/// Copies after the work queued on `space`, and waits for the copy in a fence of this `label`.
template <class ToSpace, class FromSpace, class ExecSpace>
void copy_and_wait(const ExecSpace& space, const char* label, void* const to,
                   const void* const from, const std::size_t bytes) {
  if constexpr (runs_on_host<ExecSpace>) {
    // Here deep_copy may launch a kernel on the default host instance.
    fence(space, label);
    std::memcpy(to, from, bytes);
  } else {
    Kokkos::deep_copy(
        space, Kokkos::View<char*, ToSpace, Kokkos::MemoryUnmanaged>(static_cast<char*>(to), bytes),
        Kokkos::View<const char*, FromSpace, Kokkos::MemoryUnmanaged>(
            static_cast<const char*>(from), bytes));
    fence(space, label);
  }
}

}  // namespace kograd::impl
