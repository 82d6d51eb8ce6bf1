/// \file
/// Asks each GPU backend of Kokkos for the limits of an instance's device.
#pragma once

#include "primitives/device.hpp"

#include <Kokkos_Core.hpp>

namespace kograd::impl {

/// Only nvcc's use of registers has been tuned, so other compilers decide for themselves.
template <class ExecSpace>
inline constexpr Architecture architecture_of{};

/// From the `cudaDeviceProp` or `hipDeviceProp_t` that Kokkos itself checks launches against.
template <class ExecSpace, class Properties>
Device device_with(const ExecSpace& space, const Properties& properties,
                   const std::size_t multiprocessor_shared_bytes) {
  return {properties.maxThreadsPerBlock, space.concurrency(), properties.sharedMemPerBlock,
          multiprocessor_shared_bytes, architecture_of<ExecSpace>};
}

#ifdef KOKKOS_ENABLE_CUDA

/// The threads are those of NVIDIA's table of compute capabilities. ptxas drops launch bounds that
/// ask for more, with a warning.
template <>
inline constexpr Architecture architecture_of<Kokkos::Cuda> =
#if defined(KOKKOS_ARCH_TURING75)
    {1 << 16, 1024};
#elif defined(KOKKOS_ARCH_VOLTA) || defined(KOKKOS_ARCH_AMPERE80) ||    \
    defined(KOKKOS_ARCH_HOPPER) || defined(KOKKOS_ARCH_BLACKWELL100) || \
    defined(KOKKOS_ARCH_BLACKWELL103)
    {1 << 16, 2048};
#else
    {1 << 16, 1536};
#endif

inline Device device_of(const Kokkos::Cuda& space) {
  const cudaDeviceProp& properties = space.cuda_device_prop();
  return device_with(space, properties, properties.sharedMemPerMultiprocessor);
}

#endif

#ifdef KOKKOS_ENABLE_HIP

inline Device device_of(const Kokkos::HIP& space) {
  const hipDeviceProp_t& properties = space.hip_device_prop();
  return device_with(space, properties, properties.maxSharedMemoryPerMultiProcessor);
}

#endif

#ifdef KOKKOS_ENABLE_SYCL

inline Device device_of(const Kokkos::SYCL& space) {
  const std::size_t shared_bytes =
      space.sycl_queue().get_device().get_info<sycl::info::device::local_mem_size>();
  // This is the largest work-group of the device, unless Kokkos allows less.
  const int threads =
      Kokkos::TeamPolicy<Kokkos::SYCL>(space, 1, 1).team_size_max(0, Kokkos::ParallelForTag());
  return {1 << (bit_width(min(threads, max_threads_of_any_team)) - 1), space.concurrency(),
          shared_bytes, shared_bytes, architecture_of<Kokkos::SYCL>};
}

#endif

}  // namespace kograd::impl
