/// \file
/// The arithmetic and the wide accesses that the GPU kernels share.
#pragma once

#include "kron/gpu/numbers.hpp"

#include <cstddef>
#include <type_traits>

namespace kograd::impl::kron_apply::gpu {

using kronecker::gpu::from_partner;
using kronecker::gpu::Pack;  // In scratch, every number is aligned as a whole.
using kronecker::gpu::store_whole;

template <class Number>
inline constexpr int widest_pack = 16 / sizeof(Number);

/// Strides in bytes spare nvcc a shift at every access.
template <class T, class Bytes>
KOGRAD_FUNCTION T* shifted(T* const pointer, const Bytes bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + bytes);
}

/// \pre `from` is aligned to 16 bytes, and `Count` numbers fill a multiple of that.
template <int Count, class Number>
KOGRAD_FUNCTION void load_packs(const Pack<Number>* from, const int pitch, Number (&to)[Count]) {
  constexpr int width = widest_pack<Number>;
  KOGRAD_UNROLL
  for (int first = 0; first < Count; first += width) {
    const auto pack = *reinterpret_cast<const Pack<Number, width>*>(from + first / width * pitch);
    KOGRAD_UNROLL
    for (int n = 0; n < width; ++n) {
      to[first + n] = pack.of[n];
    }
  }
}

/// In one fused operation for each product of reals.
template <class Number>
KOGRAD_FUNCTION void add_product(Number& sum, const Number a, const Number b) {
  if constexpr (is_complex_number<Number>) {
    sum.re += a.re * b.re;
    sum.im += a.re * b.im;
    sum.re -= a.im * b.im;
    sum.im += a.im * b.re;
  } else {
    sum += a * b;
  }
}

}  // namespace kograd::impl::kron_apply::gpu
