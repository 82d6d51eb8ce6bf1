#include "support/simulator/simulated_device.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace kograd::test {

SimulatedDevice& simulated_device() {
  static SimulatedDevice device;
  return device;
}

std::deque<KernelRecord>& all_kernels() {
  static std::deque<KernelRecord> kernels;
  return kernels;
}

KernelRecord& add_kernel(const std::type_info& type, const int max_threads, const int registers) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  const std::string name = demangled.get();
  return all_kernels().emplace_back(
      KernelRecord{name.substr(0, name.find('<')), max_threads, registers});
}

void check_launch(const char* label, KernelRecord& kernel, const int team_size,
                  const std::size_t scratch_bytes) {
  const GpuModel& gpu = simulated_device().model;
  const GpuModel& target = simulated_device().compiled_for;
  const auto require = [&](const bool holds, const char* rule) {
    if (!holds) {
      throw std::runtime_error(label + (" with " + std::to_string(team_size)) + " threads and " +
                               std::to_string(scratch_bytes) + " bytes on " + gpu.name +
                               ", compiled for " + target.name + ": " + rule);
    }
  };
  const auto [threads, teams] =
      target.device().compiled_for.bounds(kernel.max_threads, kernel.registers);
  // What Kokkos adds: a double for each thread and two more, and 16 bytes of static memory.
  const std::size_t shared =
      scratch_bytes + impl::scratch_alignment + sizeof(double) * (team_size + 2) + 16;

  require(team_size > 0 && team_size % impl::Device::warp_width == 0, "not whole warps");
  require(team_size <= kernel.max_threads, "more threads than the kernel allows");
  require(team_size <= threads && threads <= 1024, "a team outside the launch bounds");
  require(team_size <= gpu.max_team_size, "more threads than a team may have");
  require(shared <= gpu.team_shared_kib << 10, "more shared memory than a team may have");
  require(teams * team_size <= gpu.threads, "no threads for the teams of the launch bounds");
  require(teams * shared <= gpu.shared_kib << 10,
          "no shared memory for the teams of the launch bounds");
  if (target.registers > 0) {
    require(teams * threads <= target.threads, "launch bounds that the compiler would drop");
    require(teams * threads * kernel.registers <= target.registers,
            "launch bounds that leave the kernel fewer registers than it states");
  }
  kernel.was_launched = true;
}

}  // namespace kograd::test
