/// \file
/// Relaxed atomics on unsigned counters of 32 or 64 bits, in scratch or in the workspace.
/// Kokkos's own take generic addresses on CUDA, which hides that a counter is in scratch.
#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/impl/base/bit_cast.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd::impl {

#ifdef KOGRAD_CUDA_INTRINSICS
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

/// Adds to a floating number in a tensor. CUDA's atomic addition of floats flushes subnormals to
/// zero, which loses less than an ulp of a term above 2^-100; smaller ones take the slow way.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(Real* const target, const Real term) {
  if constexpr (std::is_same_v<Real, float>) {
    if (term > -0x1p-100F && term < 0x1p-100F) {
      auto* const bits = reinterpret_cast<std::uint32_t*>(target);
      std::uint32_t seen = 0;
      std::uint32_t expected = 0;
      do {
        expected = seen;
        seen = Kokkos::atomic_compare_exchange(
            bits, expected, bit_cast<std::uint32_t>(bit_cast<float>(expected) + term));
      } while (seen != expected);
      return;
    }
  }
  Kokkos::atomic_add(target, term);
}

/// Reads what another team of this kernel wrote before its `Kokkos::memory_fence`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_fresh(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

}  // namespace kograd::impl
