/// \file
/// The Contexts of the C interface on a GPU: one for each stream.
#pragma once

#include "capi/dispatch.hpp"
#include "capi/status.hpp"
#include "primitives/queue.hpp"

#include <kograd/context.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace kograd::impl::capi {

#ifdef KOKKOS_ENABLE_CUDA

inline constexpr bool has_gpu = is_compiled_space<Kokkos::Cuda>;

inline void check_cuda(const char* op, const cudaError_t error, const char* problem) {
  if (error != cudaSuccess) {
    cudaGetLastError();  // Clears it.
    throw Failure(KOGRAD_ERROR_DEVICE, op,
                  std::string(problem) + " (CUDA: " + cudaGetErrorString(error) + ")");
  }
}

/// Makes a GPU current, by default the one that is, and afterwards restores the caller's choice.
/// Reports a GPU that does not exist, over which Kokkos would abort.
class CurrentGpu {
 public:
  CurrentGpu(const char* op, const std::optional<int> wanted) {
    check_cuda(op, cudaGetDevice(&previous_),
               "Kokkos with CUDA cannot start without a GPU, even for tensors on the CPU; on this "
               "machine use a build of kograd without CUDA");
    id_ = wanted.value_or(previous_);
    check_cuda(op, cudaSetDevice(id_), "the GPU of this call cannot be used");
  }

  ~CurrentGpu() {
    if (id_ != previous_) {
      cudaSetDevice(previous_);
    }
  }

  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

  void choose_in(Kokkos::InitializationSettings& settings) const { settings.set_device_id(id_); }

 private:
  int previous_ = 0;
  int id_ = 0;
};

template <class Space = Kokkos::Cuda>
class GpuContexts {
 public:
  static int gpu() { return Space().cuda_device(); }

  void run(const char* op, const Place& place, const Request& request) {
    const int ours = gpu();
    if (place.gpu.value_or(ours) != ours) {
      throw Failure(KOGRAD_ERROR_DEVICE, op,
                    "the tensors are on GPU " + std::to_string(*place.gpu) +
                        ", but Kokkos runs on GPU " + std::to_string(ours) + " in this process");
    }
    // One lock for all streams: Kokkos 4.6 fills unguarded tables at a kernel's first launch.
    const std::lock_guard<std::mutex> lock(mutex_);
    const CurrentGpu current(op, ours);
    if constexpr (has_gpu) {
      const auto stream = static_cast<cudaStream_t>(place.stream);
      const Space& instance = instances_.try_emplace(stream, stream).first->second;
      const Context<Space>& context =
          contexts_.try_emplace(queue_of(instance), instance).first->second;
      std::visit(Dispatch<Space>{context}, request);
    }
  }

  /// Keeps the instances: the end of one may touch its stream, which may be gone.
  void clear() {
    const std::lock_guard<std::mutex> lock(mutex_);
    contexts_.clear();
  }

 private:
  using Queue = decltype(queue_of(std::declval<Space>()));

  std::mutex mutex_;
  std::map<cudaStream_t, Space> instances_;  ///< Wrapping a stream allocates, so it is done once.
  std::map<Queue, std::conditional_t<has_gpu, Context<Space>, Space>> contexts_;
};

#else

inline constexpr bool has_gpu = false;

struct CurrentGpu {
  CurrentGpu(const char* /*op*/, std::optional<int> /*wanted*/) {}

  template <class Settings>
  void choose_in(Settings& /*settings*/) const {}
};

template <class Space = void>
struct GpuContexts {
  static int gpu() { return 0; }
  void run(const char* /*op*/, const Place& /*place*/, const Request& /*request*/) {}
  void clear() {}
};

#endif

}  // namespace kograd::impl::capi
