/// \file
/// What a profiling tool sees of each call: labels, fences and allocations.
#include "integration/guest/catalogue.hpp"
#include "support/backend.hpp"
#include "support/catch.hpp"
#include "support/tool_events.hpp"

#include <algorithm>

namespace kograd::test {
namespace {

using Labels = ToolEvents::Labels;

/// For lists of arguments, plans and labels; never for elements.
constexpr std::int64_t max_heap_bytes = 32 << 10;

/// Watches a call, and checks what holds for all calls, cold or warm.
ToolEvents watch(const Caller& caller, const Entry& entry, const Example& example) {
  Returned returned;  // Freeing a View that was returned is not part of the call.
  ToolEvents events = ToolEvents::during([&] { returned = caller(example.arguments); });
  const auto own_fence = ToolEvents::during([&] { caller.check(); }).fenced;
  CAPTURE(events.kernels, events.allocations, events.fences);
  REQUIRE(!events.regions.empty());
  CHECK(events.regions.front() == entry.op);
  CHECK(all_start_with({events.regions.begin() + 1, events.regions.end()}, "KokkosBlas::"));
  CHECK(events.open_regions == 0);
  CHECK(all_start_with(events.kernels, "kograd::"));
  CHECK(all_start_with(events.allocations, "kograd::"));
  CHECK(std::all_of(events.fenced.begin(), events.fenced.end(),
                    [&](const std::uint32_t instance) { return instance == own_fence.at(0); }));
  return events;
}

void check_warm_call(const Caller& caller, const Entry& entry, const Example& example,
                     const bool defers) {
  const ToolEvents events = watch(caller, entry, example);
  CAPTURE(defers, events.fences);
  CHECK(!events.kernels.empty());
  if (entry.waits == Waits::to_build) {
    return;
  }
  CHECK(events.allocations == Labels());
  CHECK(events.releases == Labels());
  CHECK(events.heap_bytes < max_heap_bytes);
  if (entry.can_be_captured()) {
    const bool waits = entry.waits == Waits::for_indices && !defers;
    CHECK(events.fences.size() == (waits ? 1 : 0));
    CHECK(events.copies == Labels());
  }
}

/// The first kernel of teams on a GPU instance makes Kokkos allocate, under a label of its own.
Caller on_a_used_instance(const Caller::Handle handle, const Caller::Instance instance) {
  Caller caller(handle, instance);
  Example(catalogue(Sizes::tiny).front()).run(caller);
  return caller;
}

TEST_CASE("calls label all they do and fence no other instance; warm ones allocate nothing",
          "[guest]") {
  if (!tools_see_all_fences()) {
    WARN("Skipped: which instances are fenced. Before version 4, Kokkos tells no tool of that.");
  }
  // Their workspaces grow from one entry to the next.
  const Caller context = on_a_used_instance(Caller::Handle::context, Caller::Instance::fresh);
  const Caller bare = on_a_used_instance(Caller::Handle::bare, Caller::Instance::by_default);
  for (const Entry& entry : catalogue()) {
    INFO(entry.name);
    const Example example(entry);
    const Caller cold;
    cold.set_summation(entry.summation);
    cold.defer_index_errors();
    watch(cold, entry, example);
    check_warm_call(cold, entry, example, true);
    for (const Caller& caller : {context, bare}) {
      watch(caller, entry, example);
    }
    check_warm_call(bare, entry, example, false);
  }
}

}  // namespace
}  // namespace kograd::test
