/// \file
/// The selections of guest/catalogue.hpp over ranks: what a tool sees, and a lack of memory.
#include "integration/guest/catalogue.hpp"
#include "mpi/launch.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"
#include "support/tool_events.hpp"

#include <stdexcept>
#include <type_traits>

namespace kograd::test {
namespace {

/// Calls `check(example, call)` for short and long rows. All ranks hold the same part.
void for_each_selection(
    const std::function<void(const Example&, const std::function<void()>&)>& check) {
  world();
  for (const Entry& entry : selections({{2, 6}, {2, 20000}})) {
    INFO(entry.name);
    const Example example(entry);
    const auto call = [](const auto& arguments) {
      if constexpr (std::is_convertible_v<decltype(arguments), SelectCall>) {
        select_on(world(), arguments);
      } else if constexpr (std::is_convertible_v<decltype(arguments), GradCall>) {
        differentiate_on(world(), arguments);
      }
    };
    check(example, [&] { std::visit(call, example.arguments); });
  }
}

TEST_CASE("calls over ranks label all they do; warm ones allocate no workspace", "[mpi][guest]") {
  for_each_selection([&](const Example& /*example*/, const std::function<void()>& call) {
    call();
    const ToolEvents events = ToolEvents::during(call);
    CAPTURE(events.kernels, events.fences);
    CHECK(events.regions.size() == 1);
    CHECK(all_start_with(events.kernels, "kograd::"));
    CHECK(all_start_with(events.fences, "kograd::"));
    CHECK(events.allocations == ToolEvents::Labels());
  });
}

TEST_CASE("if one rank lacks memory, all throw and keep what they add to", "[mpi][guest]") {
  const Caller bare(Caller::Handle::bare);
  int failures = 0;
  for_each_selection([&](const Example& example, const std::function<void()>& call) {
    const std::uint64_t before = example.operands.updated_contents();
    for (int number = 0;; ++number, ++failures) {
      bare.release_workspace();
      const bool has_failed =
          world_rank() == 0
              ? fails_at_allocation(number, call)
              : thrown<std::runtime_error>(call).find("failed to allocate") != std::string::npos;
      if (!has_failed) {
        break;
      }
      CHECK(example.operands.updated_contents() == before);
    }
  });
  CHECK(failures > 0);
}

}  // namespace
}  // namespace kograd::test
