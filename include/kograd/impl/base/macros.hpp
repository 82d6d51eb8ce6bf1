/// \file
/// The host-and-device marker, for headers that must not include Kokkos.
#pragma once

#if defined(__CUDACC__) || defined(__HIPCC__)
#define KOGRAD_FUNCTION __host__ __device__ inline __attribute__((always_inline))
#else
#define KOGRAD_FUNCTION inline
#endif
