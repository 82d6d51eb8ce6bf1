/// \file
/// Compiles the kernels on lines for each instruction set, and chooses among them.
#include "kron/apply/host/kernels.hpp"

#include "kron/apply/host/tuning.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kron/apply/host/kernels.cpp"
#define KOGRAD_SIMD_KERNELS "kron/apply/host/micro_kernels.hpp"
#include "primitives/simd/target.hpp"

#if !defined(KOGRAD_ENABLE_HIGHWAY) || HWY_ONCE
namespace kograd::impl {

#ifdef KOGRAD_ENABLE_HIGHWAY
HWY_EXPORT(micro_kernels);
#endif

const kron::apply::host::KernelSet& kron::apply::host::best_kernels() {
#ifdef KOGRAD_ENABLE_HIGHWAY
  return *HWY_DYNAMIC_DISPATCH(micro_kernels)();
#else
  return *portable::micro_kernels();
#endif
}

}  // namespace kograd::impl
#endif
