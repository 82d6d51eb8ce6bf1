/// \file
/// Which execution space instances run their kernels in one order, and so can share a workspace.
#pragma once

#include <Kokkos_Core.hpp>

#include <thread>
#include <tuple>

namespace kograd::impl {

/// Whether the instance stands for another stream on each host thread.
template <class ExecSpace>
bool is_per_thread(const ExecSpace& /*space*/) {
  return false;
}

/// Compares equal for instances whose kernels run in one order when this thread launches them.
template <class ExecSpace>
auto queue_of([[maybe_unused]] const ExecSpace& space) {
#if KOKKOS_VERSION >= 40000
  return space;
#else
  return 0;
#endif
}

/// A handle alone names no queue: every device has its own null stream, and every thread its own
/// per-thread stream. The instance is not kept, as Kokkos would then fence its stream after the
/// owner has destroyed it.
template <class Stream>
std::tuple<int, Stream, std::thread::id> gpu_queue(const int device, const Stream stream,
                                                   const bool is_per_thread) {
  return {device, stream, is_per_thread ? std::this_thread::get_id() : std::thread::id()};
}

#ifdef KOKKOS_ENABLE_CUDA
inline bool is_per_thread(const Kokkos::Cuda& space) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (space.cuda_stream() == nullptr) {
    return true;
  }
#endif
  return space.cuda_stream() == cudaStreamPerThread;
}

inline auto queue_of(const Kokkos::Cuda& space) {
  return gpu_queue(space.cuda_device(), space.cuda_stream(), is_per_thread(space));
}
#endif

#ifdef KOKKOS_ENABLE_HIP
inline bool is_per_thread(const Kokkos::HIP& space) {
#ifdef HIP_API_PER_THREAD_DEFAULT_STREAM
  if (space.hip_stream() == nullptr) {
    return true;
  }
#endif
  return space.hip_stream() == hipStreamPerThread;
}

inline auto queue_of(const Kokkos::HIP& space) {
  return gpu_queue(space.hip_device(), space.hip_stream(), is_per_thread(space));
}
#endif

}  // namespace kograd::impl
