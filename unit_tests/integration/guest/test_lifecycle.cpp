/// \file
/// Calls before `Kokkos::initialize`, during `Kokkos::finalize` and after it.
#include "integration/guest/catalogue.hpp"
#include "support/backend.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"
#include "support/tool_events.hpp"

#include <Kokkos_Core.hpp>

#include <stdexcept>

namespace kograd::test {
namespace {

void check_that_calls_are_refused() {
  // There is no instance to pass: Kokkos aborts rather than make one for a GPU or, from 5.1, at
  // all.
  if (backend_is_gpu() || KOKKOS_VERSION >= 50100) {
    return;
  }
  for (const Entry& entry : catalogue(Sizes::tiny)) {
    for (const Caller::Handle handle : {Caller::Handle::bare, Caller::Handle::context}) {
      INFO(entry.name);
      CHECK(thrown<std::logic_error>([&] { Example(entry).run(Caller(handle)); }) ==
            "kograd: called before Kokkos::initialize or after Kokkos::finalize");
    }
  }
}

void call_all_on_bare_instances() {
  for (const auto instance : {Caller::Instance::by_default, Caller::Instance::fresh}) {
    const Caller caller(Caller::Handle::bare, instance);
    for (const Entry& entry : catalogue(Sizes::tiny)) {
      Example(entry).run(caller);
    }
  }
}

TEST_CASE("calls need Kokkos, and nothing of theirs outlives it", "[lifecycle]") {
  REQUIRE(!Kokkos::is_initialized());
  check_that_calls_are_refused();

  Kokkos::initialize();
  // Pushed first, so it runs after the hook that frees the workspaces.
  Kokkos::push_finalize_hook(call_all_on_bare_instances);
  const std::int64_t kept = bytes_left_by(call_all_on_bare_instances, "kograd::");
  CHECK(kept > 0);
  CHECK(bytes_left_by([] { Kokkos::finalize(); }, "kograd::") == -kept);

  check_that_calls_are_refused();
}

}  // namespace
}  // namespace kograd::test
