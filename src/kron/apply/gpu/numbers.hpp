/// \file
/// The arithmetic and the vectorised loads that the GPU kernels of `kron_apply` share.
#pragma once

#include "kron/gpu/numbers.hpp"
#include "primitives/matrix_unit.hpp"

#include <cstddef>
#include <type_traits>

namespace kograd::impl::kron::apply::gpu {

using kron::gpu::Pack;  // In scratch, every number is aligned as a whole.
using kron::gpu::shuffle_xor;
using kron::gpu::store_whole;

/// The number of numbers in the widest load, of 16 bytes.
template <class Number>
inline constexpr int widest_pack = 16 / sizeof(Number);

/// Returns `pointer` moved on by `bytes`. Strides in bytes save nvcc a shift at every access.
template <class T, class Bytes>
KOGRAD_FUNCTION T* shifted(T* const pointer, const Bytes bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + bytes);
}

/// Loads `Count` numbers as packs of 16 bytes, which lie `pitch` numbers apart.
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

/// `sum += a * b`, written so that each product of reals becomes one fused multiply-add.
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

/// Returns the real part of `number` for plane 0, and the imaginary part for plane 1.
template <class Number>
KOGRAD_FUNCTION auto& part_of(Number& number, [[maybe_unused]] const int plane) {
  if constexpr (is_complex_number<std::remove_const_t<Number>>) {
    return plane == 0 ? number.re : number.im;
  } else {
    return number;
  }
}

/// Extends `add_matrix_product` to `8 * Count` rows and to `float` and complex numbers.
/// `first_sums[i]` and `second_sums[i]` are what it calls `ci0` and `ci1`.
template <class Warp, class Left, class Number, int Count>
KOGRAD_FUNCTION void add_mma(const Left (&a)[2][Count], const Number b0, const Number b1,
                             Wide<Number> (&first_sums)[Count],
                             Wide<Number> (&second_sums)[Count]) {
  constexpr int planes = is_complex_number<Number> ? 2 : 1;
  KOGRAD_UNROLL
  for (int term = 0; term < planes * planes; ++term) {
    const int p = term / planes;
    const int q = term % planes;
    const double first = part_of(b0, q);
    const double second = part_of(b1, q);
    const double right[2] = {p + q == 2 ? -first : first, p + q == 2 ? -second : second};
    KOGRAD_UNROLL
    for (int i = 0; i < Count; i += 2) {
      const double left[2][2] = {{part_of(a[0][i], p), part_of(a[0][i + 1], p)},
                                 {part_of(a[1][i], p), part_of(a[1][i + 1], p)}};
      add_matrix_product<Warp>(left, right, part_of(first_sums[i], p ^ q),
                               part_of(second_sums[i], p ^ q), part_of(first_sums[i + 1], p ^ q),
                               part_of(second_sums[i + 1], p ^ q));
    }
  }
}

}  // namespace kograd::impl::kron::apply::gpu
