/// \file
/// Compiles the kernels on columns for each instruction set, and chooses among them.
#include "mpi/host/column_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mpi/host/column_kernels.cpp"
#define KOGRAD_SIMD_KERNELS "mpi/host/column_loops.hpp"
#include "primitives/simd/target.hpp"

#if KOGRAD_SIMD_ONCE
namespace kograd::impl::mpi {

KOGRAD_SIMD_EXPORT(kernel_set);

const ColumnKernelSet& best_column_kernels() { return *KOGRAD_SIMD_BEST(kernel_set)(); }

}  // namespace kograd::impl::mpi
#endif
