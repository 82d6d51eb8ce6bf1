/// \file
/// Compiles the kernels on lines for each instruction set, and chooses among them.
#include "kron/apply/host/kernels.hpp"

#include "kron/apply/host/tuning.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kron/apply/host/kernels.cpp"
#define KOGRAD_SIMD_KERNELS "kron/apply/host/line_kernels.hpp"
#include "primitives/simd/target.hpp"

#if !defined(KOGRAD_ENABLE_HIGHWAY) || HWY_ONCE
namespace kograd::impl {

#ifdef KOGRAD_ENABLE_HIGHWAY
HWY_EXPORT(line_kernels);
#endif

const kron::apply::host::KernelSet& kron::apply::host::best_kernels() {
#ifdef KOGRAD_ENABLE_HIGHWAY
  return *HWY_DYNAMIC_DISPATCH(line_kernels)();
#else
  return *portable::line_kernels();
#endif
}

}  // namespace kograd::impl
#endif
