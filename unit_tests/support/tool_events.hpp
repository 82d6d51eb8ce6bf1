/// \file
/// What a Kokkos profiling tool sees of a call. One thread at a time may watch.
#pragma once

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
  Labels fences;                        ///< See `tools_see_all_fences`.
  std::vector<std::uint32_t> fenced{};  ///< The instance of each fence; a global one has its own.
  std::int64_t heap_bytes = 0;          ///< The most that the heap had grown by at a launch.

  static ToolEvents during(const std::function<void()>& call);
};

/// From Kokkos 4 on. Before that they see only those of kograd, and not their instances.
bool tools_see_all_fences();

/// What `call` allocates under labels that start with `prefix`, less what it frees.
std::int64_t bytes_left_by(const std::function<void()>& call, const std::string& prefix = "");

/// Runs `call` as if memory ran out at kograd's allocation `number`, counted from 0, of workspace
/// or of a plan. Returns whether it got so far, and throws if the call then did not end cleanly.
bool fails_at_allocation(int number, const std::function<void()>& call);

inline bool starts_with(const std::string& label, const std::string& prefix) {
  return label.rfind(prefix, 0) == 0;
}

inline bool all_start_with(const ToolEvents::Labels& labels, const std::string& prefix) {
  return std::all_of(labels.begin(), labels.end(),
                     [&](const std::string& label) { return starts_with(label, prefix); });
}

}  // namespace kograd::test
