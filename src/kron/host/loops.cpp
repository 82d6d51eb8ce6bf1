/// \file
/// Compiles the inner loops for each instruction set, and chooses among them.
#include "kron/host/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kron/host/loops.cpp"
#define KOGRAD_SIMD_UP_TO_AVX2
#define KOGRAD_SIMD_KERNELS "kron/host/vector_loops.hpp"
#include "primitives/simd/target.hpp"

#if KOGRAD_SIMD_ONCE
namespace kograd::impl::kron::host {

KOGRAD_SIMD_EXPORT(loops_for);

Loops best_loops(const DType type) { return KOGRAD_SIMD_BEST(loops_for)(type); }

}  // namespace kograd::impl::kron::host
#endif
