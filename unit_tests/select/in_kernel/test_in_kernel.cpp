/// \file
/// in_kernel.hpp against the reference of the library's own operators, bit for bit.
#include "select/in_kernel/launchers.hpp"
#include "support/catch.hpp"
#include "support/problem_runner.hpp"
#include "support/sweep.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <iterator>
#include <numeric>
#include <string>

namespace kograd::test {
namespace {

using Launch = std::function<void(const impl::select::SelectProblem&)>;

/// Each case as a median, and as a k-th value.
void check_sweep(const Sweep& sweep, const Launch& launch) {
  for (Case c : sweep_cases(sweep)) {
    c.with_index = c.double_out = false;
    check_selection(c, through(launch));
    c.statistic = Statistic::kth_value;
    c.skip_nan = false;
    const auto length = static_cast<std::int64_t>(Rows(c.shape, c.axes).offsets.size());
    c.k = Random(c.seed).between(0, length - 1);
    check_selection(c, through(launch));
  }
}

/// Every pattern with every type.
void check_all_data(const Extents& lengths, const Launch& launch) {
  Sweep sweep{lengths, static_cast<int>(all_patterns().size()), {5}};
  for (const DType type : compiled_types()) {
    sweep.types = {type};
    ++sweep.seed;
    check_sweep(sweep, launch);
  }
}

Launch by_teams(const TeamShape shape) {
  return [shape](const impl::select::SelectProblem& problem) { select_by_teams(problem, shape); };
}

/// What a child process that must abort writes to its standard error.
std::string abort_message(const std::function<void()>& action) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGABRT, [](int /*signal*/) { _exit(SIGABRT); });
    dup2(ends[1], STDERR_FILENO);
    action();
    _exit(0);
  }
  close(ends[1]);
  std::string message;
  for (char next = 0; read(ends[0], &next, 1) == 1;) {
    message += next;
  }
  close(ends[0]);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFEXITED(status) && WEXITSTATUS(status) == SIGABRT));
  return message;
}

TEST_CASE("a thread selects in a fixed number of values", "[in_kernel]") {
  check_all_data({std::begin(network_lengths), std::end(network_lengths)}, select_by_networks);
}

TEST_CASE("a thread selects in place", "[in_kernel]") {
  check_all_data({2, 51}, select_in_place);
  check_sweep({{1, 3, 4, 5, 8, 100, 1000}, 10, {1, 4}}, select_in_place);
}

TEST_CASE("a team selects in any data", "[in_kernel]") {
  check_all_data({2, 50}, by_teams({32, 1, false}));
}

TEST_CASE("a team of any shape selects", "[in_kernel]") {
  const int threads = GENERATE(1, 2, 3, 37, 64, 1024);
  const int lanes = GENERATE(1, 4);
  INFO(threads << " threads of " << lanes << " lanes");
  Sweep sweep{{1, 31, 300}, 2, {3}};
  sweep.seed = threads + lanes;
  check_sweep(sweep, by_teams({threads, lanes, false}));
  if (is_compiled(DType::f32)) {
    sweep.types = {DType::f32};
    check_sweep(sweep, by_teams({threads, lanes, true}));
  }
}

TEST_CASE("threads and teams select inside a kernel", "[in_kernel][quick]") {
  const Sweep sweep{{9, 20}, 5, {3}};
  for (const Launch& launch :
       {Launch(select_by_networks), Launch(select_in_place), by_teams({37, 1, false})}) {
    check_sweep(sweep, launch);
  }
}

TEST_CASE("selection in place permutes, in linear time", "[in_kernel]") {
  constexpr std::int64_t n = 20'000;
  Random random(1);
  for (const Pattern pattern : all_patterns()) {
    const Array x = make_data(DType::i64, {n}, {}, pattern, Nans::none, random);
    std::vector<std::int64_t> values(x.words.begin(), x.words.end());
    std::vector<std::int64_t> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    std::int64_t accesses = 0;
    INFO(name(pattern));
    CHECK(kth_in_place(values, n, n / 2, accesses) == sorted[n / 2]);
    // With only medians of three as pivots, the organ pipe takes twice this.
    CHECK(accesses < 40 * n);
    std::sort(values.begin(), values.end());
    CHECK((values == sorted));
  }
}

TEST_CASE("unsigned 64-bit values keep their order and their mean", "[in_kernel]") {
  CHECK(median_in_place({UINT64_MAX, 0, UINT64_MAX - 3, UINT64_MAX}, 4) == UINT64_MAX - 2);
  CHECK(median_in_place({UINT64_MAX, 0}, 2) == UINT64_MAX / 2);
}

TEST_CASE("a bad length or rank aborts with its cause", "[in_kernel]") {
  std::vector<std::int64_t> values(3);
  std::int64_t accesses = 0;
  const auto says = [&](const std::int64_t n, const std::int64_t k, const char* cause) {
    return abort_message([&] { kth_in_place(values, n, k, accesses); }).find(cause) !=
           std::string::npos;
  };
  CHECK(says(3, 3, "k is not from -n to n - 1"));
  CHECK(says(3, -4, "k is not from -n to n - 1"));
  CHECK(says(-1, 0, "n is not from 0 to 2^31 - 1"));
  CHECK(says(std::int64_t{1} << 31, 0, "n is not from 0 to 2^31 - 1"));
  CHECK(abort_message([] {
          median_in_place({1, 2}, 3);
        }).find("n is more than the extent") != std::string::npos);
  CHECK(abort_message([] { median_in_place({}, 0); }).find("integers have no NaN") !=
        std::string::npos);
}

}  // namespace
}  // namespace kograd::test
