/// \file
/// What a Kokkos profiling tool sees of a call.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kograd::test {

struct ToolEvents {
  using Labels = std::vector<std::string>;

  Labels regions;
  int open_regions = 0;
  Labels kernels;
  Labels allocations;
  Labels releases;
  Labels copies;
  Labels fences;  ///< Kokkos reports them from version 4.

  static ToolEvents during(const std::function<void()>& call) {
    namespace tools = Kokkos::Tools::Experimental;
    using Kokkos::Tools::SpaceHandle;
    static ToolEvents seen;
    seen = {};
    tools::set_push_region_callback([](const char* label) {
      seen.regions.emplace_back(label);
      ++seen.open_regions;
    });
    tools::set_pop_region_callback([] { --seen.open_regions; });
    const auto on_kernel = [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
      seen.kernels.emplace_back(label);
    };
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_allocate_data_callback([](SpaceHandle, const char* label, const void*,
                                         std::uint64_t) { seen.allocations.emplace_back(label); });
    tools::set_deallocate_data_callback([](SpaceHandle, const char* label, const void*,
                                           std::uint64_t) { seen.releases.emplace_back(label); });
    tools::set_begin_deep_copy_callback([](SpaceHandle, const char* label, const void*, SpaceHandle,
                                           const char*, const void*,
                                           std::uint64_t) { seen.copies.emplace_back(label); });
#if KOKKOS_VERSION >= 40000
    tools::set_begin_fence_callback(
        [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
          // Kokkos itself fences around each kernel for a tool's sake.
          if (std::string(label).find("Profile Tool Fence") == std::string::npos) {
            seen.fences.emplace_back(label);
          }
        });
#endif
    struct Detach {
      ~Detach() { tools::set_callbacks({}); }
    } const detach;
    call();
    return seen;
  }
};

inline bool all_start_with(const ToolEvents::Labels& labels, const std::string& prefix) {
  return std::all_of(labels.begin(), labels.end(),
                     [&](const std::string& label) { return label.rfind(prefix, 0) == 0; });
}

}  // namespace kograd::test
