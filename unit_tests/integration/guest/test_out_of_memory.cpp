/// \file
/// A call whose workspace cannot grow.
#include "integration/guest/catalogue.hpp"
#include "support/catch.hpp"
#include "support/tool_events.hpp"

namespace kograd::test {
namespace {

/// Fails each allocation of a cold call in turn. Returns how many there were.
int check_failures(const Entry& entry) {
  INFO(entry.name);
  const Example example(entry);
  const Operands& operands = example.operands;
  const std::uint64_t before = operands.updated_contents();
  std::vector<Caller> survivors;
  Returned returned;
  for (bool has_failed = true; has_failed;) {
    const Caller caller;
    caller.set_summation(entry.summation);
    const auto number = static_cast<int>(survivors.size());
    has_failed = fails_at_allocation(number, [&] { returned = caller(example.arguments); });
    if (has_failed) {
      CAPTURE(number);
      CHECK(operands.updated_contents() == before);
      survivors.push_back(caller);
    }
  }
  const std::uint64_t expected = operands.results(returned);
  for (const Caller& caller : survivors) {
    CHECK(example.run(caller) == expected);
  }
  return static_cast<int>(survivors.size());
}

void check_all_failures(const Sizes sizes) {
  int failures = 0;
  for (const Entry& entry : catalogue(sizes)) {
    failures += check_failures(entry);
  }
  CHECK(failures > 0);
}

TEST_CASE("a call without memory throws; updated tensors and the Context survive", "[guest]") {
  check_all_failures(Sizes::all);
}

TEST_CASE("a small call without memory loses nothing", "[guest][quick]") {
  check_all_failures(Sizes::tiny);
}

}  // namespace
}  // namespace kograd::test
