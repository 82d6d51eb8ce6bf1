/// \file
/// The BLAS of an execution space, reached through Kokkos Kernels. If Kokkos Kernels was built
/// without a vendor's BLAS, kograd uses none, because its own tiled kernels are faster than the
/// fallback GEMM.
#pragma once

#include "kron/apply/blas.hpp"
#include "primitives/kokkos_compat.hpp"

#ifdef KOGRAD_ENABLE_KOKKOSKERNELS
#include <KokkosKernels_config.h>
#if defined(KOKKOSKERNELS_ENABLE_TPL_BLAS) || defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS) || \
    defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS)
#define KOGRAD_HAS_VENDOR_BLAS
#include <KokkosBlas3_gemm.hpp>
#endif
#endif

#include <utility>

namespace kograd::impl::kron::apply {

template <class MemorySpace>
inline constexpr bool has_vendor_blas = false;

#ifdef KOGRAD_HAS_VENDOR_BLAS

#ifdef KOKKOSKERNELS_ENABLE_TPL_BLAS
template <>
inline constexpr bool has_vendor_blas<Kokkos::HostSpace> = true;
#endif
#ifdef KOKKOSKERNELS_ENABLE_TPL_CUBLAS
template <>
inline constexpr bool has_vendor_blas<Kokkos::CudaSpace> = true;
#endif
#ifdef KOKKOSKERNELS_ENABLE_TPL_ROCBLAS
template <>
inline constexpr bool has_vendor_blas<Kokkos::HIPSpace> = true;
#endif

template <class Number>
struct ScalarOf {
  using type = Number;
};

template <class Component>
struct ScalarOf<Complex<Component>> {
  using type = Kokkos::complex<Component>;
};

template <class Scalar, class ExecSpace>
void call_gemm([[maybe_unused]] const ExecSpace& space, const Gemm& gemm) {
  using View = Kokkos::View<Scalar**, Kokkos::LayoutLeft,
                            Kokkos::Device<ExecSpace, typename ExecSpace::memory_space>,
                            Kokkos::MemoryUnmanaged>;
  const auto view = [](const Gemm::Operand& matrix) -> View {
    return Kokkos::subview(View(static_cast<Scalar*>(matrix.data), matrix.pitch, matrix.columns),
                           std::pair<std::int64_t, std::int64_t>(0, matrix.rows), Kokkos::ALL);
  };
  const char op_a[] = {gemm.a.op, '\0'};
  const char op_b[] = {gemm.b.op, '\0'};
  const Scalar alpha = 1;
  const Scalar beta = gemm.add ? 1 : 0;
#ifdef KOKKOSKERNELS_VERSION
  KokkosBlas::gemm(space, op_a, op_b, alpha, view(gemm.a), view(gemm.b), beta, view(gemm.c));
#else
  // Before version 3.6, `gemm` takes no instance. Those versions serve only host spaces, which have
  // no queue.
  KokkosBlas::gemm(op_a, op_b, alpha, view(gemm.a), view(gemm.b), beta, view(gemm.c));
#endif
}

#endif

/// Returns the GEMM of `space`, which must outlive it, or an empty function if there is none.
template <class ExecSpace>
std::function<void(const Gemm&)> vendor_gemm([[maybe_unused]] const ExecSpace& space) {
  std::function<void(const Gemm&)> call;
#ifdef KOGRAD_HAS_VENDOR_BLAS
  if constexpr (has_vendor_blas<typename ExecSpace::memory_space>) {
    call = [&space](const Gemm& gemm) {
      with_float_or_complex(gemm.type, [&](auto number) {
        call_gemm<typename ScalarOf<decltype(number)>::type>(space, gemm);
      });
    };
  }
#endif
  return call;
}

}  // namespace kograd::impl::kron::apply
