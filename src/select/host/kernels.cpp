/// \file
/// Compiles the kernels for each instruction set, and chooses among them.
#include "select/host/kernels.hpp"

#include "primitives/stream_out.hpp"
#include "select/sampling.hpp"

#include <kograd/impl/kernels/network.hpp>

#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "select/host/kernels.cpp"
#define KOGRAD_SIMD_KERNELS "select/host/simd/kernel_set.hpp"
#include "primitives/simd/target.hpp"

#if KOGRAD_SIMD_ONCE
namespace kograd::impl::select::host {

KOGRAD_SIMD_EXPORT(kernel_set);

const KernelSet& best_kernels() { return *KOGRAD_SIMD_BEST(kernel_set)(); }

}  // namespace kograd::impl::select::host
#endif
