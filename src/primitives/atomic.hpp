/// \file
/// Relaxed atomics on unsigned counters of 32 or 64 bits, in scratch or in the workspace.
/// Kokkos's own take generic addresses on CUDA, which hides that a counter is in scratch.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace kograd::impl {

#ifdef __CUDA_ARCH__
#define KOGRAD_ATOMIC(cuda, kokkos)                                                \
  using Native = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>; \
  return cuda(reinterpret_cast<Native*>(target), static_cast<Native>(value))
#else
#define KOGRAD_ATOMIC(cuda, kokkos) return Kokkos::kokkos(target, value)
#endif

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fetch_add(T* const target, const std::common_type_t<T> value) {
  KOGRAD_ATOMIC(atomicAdd, atomic_fetch_add);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fetch_min(T* const target, const std::common_type_t<T> value) {
  KOGRAD_ATOMIC(atomicMin, atomic_fetch_min);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fetch_max(T* const target, const std::common_type_t<T> value) {
  KOGRAD_ATOMIC(atomicMax, atomic_fetch_max);
}

#undef KOGRAD_ATOMIC

/// Reads what another team of this kernel wrote before its `Kokkos::memory_fence`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_fresh(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

}  // namespace kograd::impl
