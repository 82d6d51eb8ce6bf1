#include "support/tool_events.hpp"

#include "support/heap.hpp"
#include "support/test_space.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using Kokkos::Tools::SpaceHandle;

/// Callbacks are plain functions, so all that they work on is here.
struct Watch {
  ToolEvents seen;
  std::int64_t heap_before = 0;
  std::string prefix;
  std::int64_t bytes = 0;
  int allocations_to_go = 0;
} watch;

/// Counts regions, and removes all callbacks at the end.
struct Attached {
  Attached() {
    watch = {};
    tools::set_push_region_callback([](const char* /*label*/) { ++watch.seen.open_regions; });
    tools::set_pop_region_callback([] { --watch.seen.open_regions; });
  }
  ~Attached() { tools::set_callbacks({}); }
};

constexpr const char* no_memory = "failed to allocate, for a test";

}  // namespace

ToolEvents ToolEvents::during(const std::function<void()>& call) {
  const Attached attached;
  tools::set_push_region_callback([](const char* label) {
    watch.seen.regions.emplace_back(label);
    ++watch.seen.open_regions;
  });
  const auto on_kernel = [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
    watch.seen.heap_bytes = std::max(watch.seen.heap_bytes, heap_in_use() - watch.heap_before);
    watch.seen.kernels.emplace_back(label);
  };
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_allocate_data_callback([](SpaceHandle, const char* label, const void*, std::uint64_t) {
    watch.seen.allocations.emplace_back(label);
  });
  tools::set_deallocate_data_callback(
      [](SpaceHandle, const char* label, const void*, std::uint64_t) {
        watch.seen.releases.emplace_back(label);
      });
  tools::set_begin_deep_copy_callback([](SpaceHandle, const char* label, const void*, SpaceHandle,
                                         const char*, const void*,
                                         std::uint64_t) { watch.seen.copies.emplace_back(label); });
#if KOKKOS_VERSION >= 40000
  tools::set_begin_fence_callback(
      [](const char* label, const std::uint32_t instance, std::uint64_t* /*id*/) {
        // Kokkos itself fences around each kernel for a tool's sake, and within each on Threads.
        const std::string name(label);
        if (name.find("Profile Tool Fence") == std::string::npos &&
            name.find("ThreadsInternal::fence") == std::string::npos) {
          watch.seen.fences.emplace_back(label);
          watch.seen.fenced.push_back(instance);
        }
      });
#else
  // Here kograd marks its own fences as events, and those of Kokkos go unseen.
  tools::set_profile_event_callback(
      [](const char* label) { watch.seen.fences.emplace_back(label); });
#endif
  watch.heap_before = heap_in_use();
  call();
  return watch.seen;
}

bool tools_see_all_fences() { return KOKKOS_VERSION >= 40000; }

std::int64_t bytes_left_by(const std::function<void()>& call, const std::string& prefix) {
  const Attached attached;
  watch.prefix = prefix;
  tools::set_allocate_data_callback(
      [](SpaceHandle, const char* label, const void*, const std::uint64_t bytes) {
        watch.bytes += starts_with(label, watch.prefix) ? static_cast<std::int64_t>(bytes) : 0;
      });
  tools::set_deallocate_data_callback(
      [](SpaceHandle, const char* label, const void*, const std::uint64_t bytes) {
        watch.bytes -= starts_with(label, watch.prefix) ? static_cast<std::int64_t>(bytes) : 0;
      });
  call();
  return watch.bytes;
}

bool fails_at_allocation(const int number, const std::function<void()>& call) {
  const Attached attached;
  watch.allocations_to_go = number;
  tools::set_allocate_data_callback(
      [](const SpaceHandle space, const char* label, const void* data, const std::uint64_t bytes) {
        if (starts_with(label, "kograd::") && !starts_with(label, "kograd::sparse_kron") &&
            std::string(space.name) == TestMemorySpace::name() && watch.allocations_to_go-- == 0) {
          // Tools hear of an allocation afterwards. On a host, kograd already owns it by then.
          if (!std::is_same_v<TestMemorySpace, Kokkos::HostSpace>) {
            TestMemorySpace().deallocate(const_cast<void*>(data), bytes);
          }
          throw std::runtime_error(no_memory);
        }
      });
  bool has_failed = false;
  try {
    call();
  } catch (const std::runtime_error& error) {
    has_failed = std::string(error.what()).find(no_memory) != std::string::npos;
    if (!has_failed) {
      throw;
    }
  }
  if (has_failed != (watch.allocations_to_go < 0) || watch.seen.open_regions != 0) {
    throw std::logic_error("a failed allocation was passed over, or left a region open");
  }
  return has_failed;
}

}  // namespace kograd::test
