/// \file
/// Compiles the inner loops for each instruction set, and chooses among them.
#include "kron/host/loops.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kron/host/loops.cpp"
#define KOGRAD_SIMD_UP_TO_AVX2
#define KOGRAD_SIMD_KERNELS "kron/host/vector_loops.hpp"
#include "primitives/simd/target.hpp"

#if !defined(KOGRAD_ENABLE_HIGHWAY) || HWY_ONCE
namespace kograd::impl {

#ifdef KOGRAD_ENABLE_HIGHWAY
HWY_EXPORT(kron_loops);
#endif

kron::host::Loops kron::host::best_loops(const DType type) {
#ifdef KOGRAD_ENABLE_HIGHWAY
  return HWY_DYNAMIC_DISPATCH(kron_loops)(type);
#else
  return portable::kron_loops(type);
#endif
}

}  // namespace kograd::impl
#endif
