/// \file
/// Calls from two host threads at once.
#include "integration/guest/catalogue.hpp"
#include "support/catch.hpp"

#include <atomic>
#include <future>
#include <thread>

namespace kograd::test {
namespace {

using Handle = Caller::Handle;
using Instance = Caller::Instance;

struct Pair {
  const char* name;
  Caller first;
  Caller second;
};

/// Makes both calls as nearly at once as it can.
void call_together(const std::function<void()>& first, const std::function<void()>& second) {
  std::atomic<int> absent{2};
  const auto meet_and_call = [&](const std::function<void()>& call) {
    for (--absent; absent > 0;) {
      std::this_thread::yield();
    }
    call();
  };
  std::future<void> other = std::async(std::launch::async, meet_and_call, second);
  meet_and_call(first);
  other.get();
}

void check_threads(const Sizes sizes) {
  const Caller alone;
  const Pair pairs[] = {{"one bare instance", Caller(Handle::bare), Caller(Handle::bare)},
                        {"two Contexts of one instance", Caller(), Caller()},
                        {"two instances", Caller(Handle::context, Instance::fresh),
                         Caller(Handle::bare, Instance::fresh)}};
  for (const Entry& entry : catalogue(sizes)) {
    const Example first(entry);
    const Example second(entry);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
    alone.set_summation(entry.summation);
    for (const Pair& pair : pairs) {
      pair.first.set_summation(entry.summation);
      pair.second.set_summation(entry.summation);
      first.operands.load(1);
      second.operands.load(2);
      Returned of_first;
      Returned of_second;
      call_together([&] { of_first = pair.first(first.arguments); },
                    [&] { of_second = pair.second(second.arguments); });
      found.emplace_back(first.operands.results(of_first), second.operands.results(of_second));
    }
    // Last, so that whatever is set up at a first call meets both threads.
    const std::pair expected(first.run(alone, 1), second.run(alone, 2));
    for (std::size_t number = 0; number < found.size(); ++number) {
      INFO(entry.name << ", on " << pairs[number].name);
      CHECK(found[number] == expected);
    }
  }
}

TEST_CASE("two host threads may call at once", "[guest][threads]") { check_threads(Sizes::all); }

TEST_CASE("two host threads may make small calls at once", "[guest][threads][quick]") {
  check_threads(Sizes::tiny);
}

}  // namespace
}  // namespace kograd::test
