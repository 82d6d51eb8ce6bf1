/// \file
/// Compiles the micro-kernels for each instruction set, and chooses among them.
#include "kron/apply/host/kernels.hpp"

#include "kron/apply/host/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kron/apply/host/kernels.cpp"
#define KOGRAD_SIMD_KERNELS "kron/apply/host/micro_kernels.hpp"
#include "primitives/simd/target.hpp"

#if KOGRAD_SIMD_ONCE
namespace kograd::impl::kron::apply::host {

KOGRAD_SIMD_EXPORT(micro_kernels);

const KernelSet& best_kernels() { return *KOGRAD_SIMD_BEST(micro_kernels)(); }

}  // namespace kograd::impl::kron::apply::host
#endif
