/// \file
/// Which version of the primitives is being compiled. Each has a portable one, for hosts, HIP and
/// SYCL. CUDA takes those too, for testing, if the build sets KOGRAD_ENABLE_INTRINSICS=OFF.
#pragma once

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define KOGRAD_GPU_CODE
#endif

#if defined(__CUDA_ARCH__) && !defined(KOGRAD_NO_INTRINSICS)
#define KOGRAD_CUDA_INTRINSICS
#endif

namespace kograd::impl {

/// For the choice between two forms of one computation. No type may depend on it.
#ifdef KOGRAD_GPU_CODE
constexpr bool is_gpu_code = true;
#else
constexpr bool is_gpu_code = false;
#endif

}  // namespace kograd::impl
