/// \file
/// Warm calls in CUDA graphs. On a host the calls are made again, which tests deferred errors.
#include "integration/guest/catalogue.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"

#include <stdexcept>

namespace kograd::test {
namespace {

void check_replays(const Sizes sizes) {
  const Caller plain;
  const Caller recorder(Caller::Handle::context, Caller::Instance::fresh);
  recorder.defer_index_errors();
  for (const Entry& entry : catalogue(sizes)) {
    if (!entry.can_be_captured()) {
      continue;
    }
    INFO(entry.name);
    plain.set_summation(entry.summation);
    recorder.set_summation(entry.summation);
    const Example example(entry);
    const Operands& operands = example.operands;
    recorder(example.arguments);
    recorder.check();
    const std::function<void()> replay = recorder.record(example.arguments);

    if (entry.waits == Waits::for_indices) {
      operands.spoil();
      const std::string error = thrown<std::out_of_range>([&] { plain(example.arguments); });
      REQUIRE(error.rfind(entry.op, 0) == 0);
      replay();
      CHECK(thrown<std::out_of_range>([&] { recorder.check(); }) == error);
    }
    operands.load(1);
    replay();
    recorder.check();
    const std::uint64_t replayed = operands.results();
    CHECK(replayed == example.run(plain, 1));
  }
}

TEST_CASE("a warm call replays with new data, and reports a bad index then", "[guest]") {
  check_replays(Sizes::all);
}

TEST_CASE("a small call replays", "[guest][quick]") { check_replays(Sizes::tiny); }

}  // namespace
}  // namespace kograd::test
