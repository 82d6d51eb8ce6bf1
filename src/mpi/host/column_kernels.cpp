/// \file
/// Compiles the kernels on columns for each instruction set, and chooses among them.
#include "mpi/host/column_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mpi/host/column_kernels.cpp"
#define KOGRAD_SIMD_KERNELS "mpi/host/column_loops.hpp"
#include "primitives/simd/target.hpp"

#if !defined(KOGRAD_ENABLE_HIGHWAY) || HWY_ONCE
namespace kograd::impl::mpi {

#ifdef KOGRAD_ENABLE_HIGHWAY
HWY_EXPORT(kernel_set);

const ColumnKernelSet& best_column_kernels() { return *HWY_DYNAMIC_DISPATCH(kernel_set)(); }
#else
const ColumnKernelSet& best_column_kernels() { return *portable::kernel_set(); }
#endif

}  // namespace kograd::impl::mpi
#endif
