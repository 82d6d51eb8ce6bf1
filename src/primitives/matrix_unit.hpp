/// \file
/// The unit with which a warp multiplies small matrices of doubles. It rounds as fused operations
/// do. An H100 runs it twice as fast as plain arithmetic in `double` and as fast as that in
/// `float`, and it takes one instruction where those take 32. Kernels have a plain loop for all
/// other GPUs.
#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/impl/base/macros.hpp>

namespace kograd::impl {

/// Differs between the passes of a CUDA compiler, so only the bodies of functions may use it.
template <class Warp>
inline constexpr bool has_matrix_unit =
#if defined(KOGRAD_CUDA_INTRINSICS) && __CUDA_ARCH__ == 900
    Warp::width == 32;
#else
    false;
#endif

/// `c += a b` for 16 x 8 and 8 x 8 matrices. All lanes of a warp must call this together. With
/// `g = lane / 4` and `t = lane % 4`, a lane holds
///
///     a[k][i] = A(g + 8 i, t + 4 k)    b[k] = B(t + 4 k, g)    cij = C(g + 8 i, 2 t + j)
///
/// \pre has_matrix_unit<Warp>
template <class Warp>
KOGRAD_FUNCTION void add_matrix_product([[maybe_unused]] const double (&a)[2][2],
                                        [[maybe_unused]] const double (&b)[2],
                                        [[maybe_unused]] double& c00, [[maybe_unused]] double& c01,
                                        [[maybe_unused]] double& c10,
                                        [[maybe_unused]] double& c11) {
  static_assert(has_matrix_unit<Warp>);
#ifdef KOGRAD_CUDA_INTRINSICS
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c00), "+d"(c01), "+d"(c10), "+d"(c11)
      : "d"(a[0][0]), "d"(a[0][1]), "d"(a[1][0]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#endif
}

}  // namespace kograd::impl
