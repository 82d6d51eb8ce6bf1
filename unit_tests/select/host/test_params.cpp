/// \file
/// Which steps run, with how many workers and how much workspace, on simulated hosts of any size.
#include "select/host/forced.hpp"
#include "select/host/host.hpp"
#include "support/catch.hpp"
#include "support/problem_runner.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace kograd::test {
namespace {

/// Runs its workers in turn, the last first, so that the last share of the workspace is used.
class SimulatedHost final : public impl::cpu::Host {
 public:
  explicit SimulatedHost(const int threads) : threads_(threads) {}

  int concurrency() const override { return threads_; }

  void launch(const char* label, const int workers, const Task task,
              const void* closure) const override {
    workers_of[label] = std::max(workers_of[label], workers);
    ++launches_of[label];
    for (int worker = workers - 1; worker >= 0 && runs_tasks; --worker) {
      task(closure, worker);
    }
  }

  std::byte* workspace(const std::size_t bytes) override {
    workspace_bytes = bytes;
    if (!runs_tasks) {
      throw Planned();
    }
    // New and dirty, so that a sanitizer sees its end and nothing can count on zeros.
    Line dirty;
    std::fill_n(dirty.bytes, sizeof(Line), std::byte{0xa5});
    lines_ = std::vector<Line>((bytes + sizeof(Line) - 1) / sizeof(Line), dirty);
    return lines_.front().bytes;
  }

  void check(const Case& c, const Forced& tuning) {
    const auto run = [&](const impl::select::SelectProblem& problem) {
      tuning.require_ran(impl::select::host::run_regime(*this, problem, tuning));
    };
    check_selection(c, through(run), host_memory());
  }

  /// Ends a call that is only planned, before it touches a tensor.
  struct Planned {};

  bool runs_tasks = true;
  std::size_t workspace_bytes = 0;
  mutable std::map<std::string, int> workers_of;
  mutable std::map<std::string, int> launches_of;

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  int threads_;
  std::vector<Line> lines_;
};

Case rows_of(const std::int64_t rows, const std::int64_t length) {
  Case c;
  c.type = compiled_types().front();
  c.shape = {rows, length};
  c.axes = Extents{1};
  c.pattern = Pattern::wide_range;
  c.skip_nan = true;
  return c;
}

/// Quantiles at equal distances; one is the median.
std::vector<double> spread(const int count) {
  std::vector<double> q(count);
  for (int i = 0; i < count; ++i) {
    q[i] = (i + 0.5) / count;
  }
  return q;
}

/// The workspace that a call asks for. Its tensors have addresses, but no memory.
std::size_t planned_workspace(const Case& c, const int queries, const int threads) {
  const auto tensor = [](const std::uintptr_t number, const DType type, const Extents& shape) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): never dereferenced
    return impl::make_tensor(reinterpret_cast<const void*>(number << 40), type,
                             static_cast<int>(shape.size()), shape.data());
  };
  const std::int64_t rows = c.shape[1 - c.axes->front()];
  impl::MedianArguments arguments =
      forward_arguments(c, tensor(1, c.type, c.shape), tensor(2, c.type, {rows}));
  if (c.with_index) {
    arguments.index = tensor(3, DType::i64, {rows, 2});
  }
  impl::select::SelectProblem problem = impl::select::make_problem(arguments);
  problem.rule.queries = queries;
  std::copy_n(spread(queries).begin(), queries, problem.rule.q);
  SimulatedHost host(threads);
  host.runs_tasks = false;
  try {
    impl::select::host::run_regime(host, problem, Forced());
  } catch (const SimulatedHost::Planned&) {
    return host.workspace_bytes;
  }
  return 0;
}

TEST_CASE("results do not depend on the number of workers", "[host]") {
  SimulatedHost host(GENERATE(2, 16, 100));
  for (const Forced& tuning : {finely_divided(), pivot_only(), sample_only()}) {
    for (const Case& c : sweep_cases({{100, 3000}, 5, {1, 3, 16, 70}})) {
      host.check(c, tuning);
    }
    for (const Case& c : selection_cases({{100, 3000}, 5, {1, 3, 16, 70}})) {
      host.check(c, tuning);
    }
  }
}

TEST_CASE("a small call is one kernel with one worker, and takes no workspace", "[host]") {
  const std::int64_t rows = GENERATE(1, 4, 100);
  SimulatedHost host(16);
  host.check(rows_of(rows, 1000 / rows), Forced());
  REQUIRE(host.workers_of.size() == 1);
  CHECK(host.workers_of.begin()->second == 1);
  CHECK(host.workspace_bytes == 0);
}

TEST_CASE("all threads share one long row, and only a miss falls back", "[host]") {
  Forced tuning;
  tuning.elements_per_thread = 1024;
  const bool misses = GENERATE(false, true);
  if (misses) {
    tuning.bracket_deviations = 0;
  }
  SimulatedHost host(16);
  host.check(rows_of(1, 1 << 16), tuning);
  CHECK(host.workers_of["kograd::select::sample"] == 16);
  CHECK(host.workers_of["kograd::select::filter"] == 16);
  CHECK(host.workers_of["kograd::select::fallback"] == (misses ? 16 : 0));
}

TEST_CASE("candidates that overflow their buffer fall back too", "[host]") {
  Forced tuning = sample_only();
  tuning.candidate_room = 0.2;
  SimulatedHost host(16);
  host.check(rows_of(1, 1 << 16), tuning);
  CHECK(host.launches_of["kograd::select::fallback"] > 0);
}

TEST_CASE("quantiles of a long row share a sample and its reads, and not one thread", "[host]") {
  const auto [queries, reads] = GENERATE(table<int, int>({{3, 1}, {8, 1}, {32, 4}}));
  Forced tuning;
  tuning.elements_per_thread = 1024;
  SimulatedHost host(16);
  host.check(quantiles_of(1, 1 << 16, spread(queries)), tuning);
  CHECK(host.launches_of["kograd::select::sample"] == 1);
  CHECK(host.launches_of["kograd::select::filter"] == reads);
  CHECK(host.launches_of["kograd::select::fallback"] == 0);
  CHECK(host.workers_of["kograd::select::bracket"] == std::min(2 * queries, 16));
  CHECK(host.workers_of["kograd::select::finish"] == queries / reads);
}

TEST_CASE("idle threads filter the candidates again", "[host][quick]") {
  Forced tuning = sample_only();
  tuning.second_filter_length = 0;
  // Narrow brackets from a small sample miss, and few candidates overflow the second room.
  if (GENERATE(false, true)) {
    tuning.bracket_deviations = 1;
    tuning.second_sample_size = 200;
  }
  SimulatedHost host(64);
  for (const Case& c : selection_cases({{40, 20'000}, 6, {1, 2}})) {
    host.check(c, tuning);
  }
  Case many = quantiles_of(1, 20'000, spread(32));
  many.with_index = true;
  host.check(many, tuning);
  CHECK(host.workers_of["kograd::select::second_filter"] == 64);
}

TEST_CASE("rows are sorted further for more queries", "[host]") {
  const auto [queries, label] = GENERATE(table<int, std::string>(
      {{2, "kograd::select::middle_rows"}, {32, "kograd::select::short_rows"}}));
  SimulatedHost host(1);
  host.check(quantiles_of(16, 1000, spread(queries)), Forced());
  CHECK(host.workers_of.count(label) == 1);
}

TEST_CASE("the workspace is at most a tenth of the input or 1 MB", "[host]") {
  const int threads = GENERATE(1, 16, 256);
  const int queries = GENERATE(1, 3, 32);
  for (const DType type : compiled_types()) {
    for (const std::int64_t elements : {1 << 20, 10'000'000, 1 << 24, 1 << 30}) {
      std::size_t most = 0;
      std::size_t most_for_short_rows = 0;
      for (std::int64_t length = 2; length <= elements; length += length / 2) {
        for (const int variant : {0, 1, 2, 3}) {
          Case c = rows_of(elements / length, length);
          c.type = type;
          c.with_index = variant % 2 == 1;
          if (variant >= 2) {
            c.shape = {length, elements / length};
            c.axes = Extents{0};
          }
          std::size_t& record =
              length <= impl::select::host::max_short_length ? most_for_short_rows : most;
          record = std::max(record, planned_workspace(c, queries, threads));
        }
      }
      INFO(name(type) << ", " << elements << " elements, " << threads << " threads, " << queries
                      << " targets");
      CHECK(most > 0);
      CHECK(most <= std::max<std::size_t>(elements * impl::size_of(type) / 10, 1'000'000));
      CHECK(most_for_short_rows == 0);
    }
  }
}

}  // namespace
}  // namespace kograd::test
