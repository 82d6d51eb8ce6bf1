/// \file
/// Which GPU the simulator stands for, and the check of each launch against its limits.
#pragma once

#include "support/simulator/gpu_models.hpp"

#include <cstddef>
#include <deque>
#include <string>
#include <typeinfo>
#include <utility>

namespace kograd::test {

struct SimulatedDevice {
  /// Four warps show what more would, and take less time.
  GpuModel model{"the simulator's usual GPU", 1, 2048, 65536, 228, 48, 128};
  GpuModel compiled_for = model;

  /// If not, launches are only checked, and tensors need no memory.
  bool runs_kernels = true;

  impl::Device device() const { return model.device(compiled_for); }
};

SimulatedDevice& simulated_device();

/// Replaces `simulated_device()` while it lives.
class Simulating {
 public:
  explicit Simulating(const SimulatedDevice& device)
      : before_(std::exchange(simulated_device(), device)) {}
  ~Simulating() { simulated_device() = before_; }
  Simulating(const Simulating&) = delete;
  Simulating& operator=(const Simulating&) = delete;

 private:
  SimulatedDevice before_;
};

struct KernelRecord {
  std::string name;  ///< Without template arguments.
  int max_threads;
  int registers;
  bool was_launched = false;
};

std::deque<KernelRecord>& all_kernels();
KernelRecord& add_kernel(const std::type_info& type, int max_threads, int registers);

/// Applies the rules of Kokkos and of the hardware, and notes the launch in `kernel`.
/// \throws std::runtime_error if `simulated_device()` would refuse it.
void check_launch(const char* label, KernelRecord& kernel, int team_size,
                  std::size_t scratch_bytes);

}  // namespace kograd::test
