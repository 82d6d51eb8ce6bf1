/// \file
/// The differences between Kokkos versions and backends, outside kernels.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace kograd::impl {

/// Whether kernels run on the host's cores, and so may call host SIMD code.
template <class ExecSpace>
inline constexpr bool runs_on_host =
    Kokkos::SpaceAccessibility<ExecSpace, Kokkos::HostSpace>::accessible;

/// Whether the space has a single thread on every machine.
template <class ExecSpace>
inline constexpr bool has_one_thread = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool has_one_thread<Kokkos::Serial> = true;
#endif

/// Memory that kernels of `ExecSpace` write and the host reads after a fence.
template <class ExecSpace>
using HostVisibleSpace =
#if KOKKOS_VERSION >= 40000
    std::conditional_t<runs_on_host<ExecSpace>, Kokkos::HostSpace, Kokkos::SharedHostPinnedSpace>;
#else
    Kokkos::HostSpace;
#endif

/// Passes functors of up to 4 KiB as kernel arguments. Without this hint, one of 512 bytes or more
/// goes through constant memory, and the host waits for the previous such launch.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

template <class ExecSpace>
using RangePolicy = Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<std::int64_t>, LightWeight>;

template <class ExecSpace>
void fence(const ExecSpace& space, const char* label) {
#if KOKKOS_VERSION >= 30500
  space.fence(label);
#else
  if (Kokkos::Profiling::profileLibraryLoaded()) {
    Kokkos::Profiling::markEvent(label);  // These versions tell no tool of a fence.
  }
  space.fence();
#endif
}

/// Waits for the work queued on `space`, and returns what it left at `value` in its memory.
template <class ExecSpace, class T>
T read_back(const ExecSpace& space, const T* const value) {
  T copy{};
  Kokkos::deep_copy(
      space, Kokkos::View<T, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&copy),
      Kokkos::View<const T, typename ExecSpace::memory_space, Kokkos::MemoryUnmanaged>(value));
  fence(space, "kograd::read_back");
  return copy;
}

}  // namespace kograd::impl
