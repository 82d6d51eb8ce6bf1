#include "scatter/host/forced_engine.hpp"

#include "scatter/compose.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

namespace kograd::test {
namespace {

std::byte* renew(Allocation& allocation, const std::size_t bytes) {
  allocation = host_memory().allocate(bytes);
  std::memset(allocation.get(), 0xa5, bytes);
  return allocation.get();
}

class ForcedCall final : public impl::cpu::Host,
                         public impl::host_scatter::Caller,
                         public impl::EngineTask {
 public:
  ForcedCall(const StoredScatter& call, const int threads, EngineTrace& trace)
      : call_(call), threads_(threads), trace_(trace) {}

  int concurrency() const override { return threads_; }

  /// Only the first, the middle and the last worker run: workers take items until none is left.
  void launch(const char* const label, const int workers, const Task task,
              const void* const closure) const override {
    trace_.steps.insert(std::strrchr(label, ':') + 1);
    std::vector<std::thread> others;
    for (const int worker : std::set<int>{0, workers / 2}) {
      if (worker != workers - 1) {
        others.emplace_back(task, closure, worker);
      }
    }
    task(closure, workers - 1);
    for (std::thread& other : others) {
      other.join();
    }
  }

  std::byte* workspace(const std::size_t bytes) override {
    trace_.workspace_bytes = std::max(trace_.workspace_bytes, bytes);
    return renew(workspace_, bytes);
  }

  std::byte* staging(const std::size_t bytes) override { return renew(staging_, bytes); }
  void report(const impl::host_scatter::IndexError& error) override { trace_.error = error; }

  void operator()(impl::Engine& engine) const override {
    impl::compose(engine, call_.arguments(), call_.filled().summation);
  }

 private:
  const StoredScatter& call_;
  int threads_;
  EngineTrace& trace_;
  Allocation workspace_{nullptr, nullptr};
  Allocation staging_{nullptr, nullptr};
};

}  // namespace

EngineTrace run_forced(const StoredScatter& call, const ScatterTuning& tuning, const int threads) {
  EngineTrace trace;
  ForcedCall forced(call, threads, trace);
  impl::host_scatter::run_engine(forced, forced, tuning, forced);
  return trace;
}

}  // namespace kograd::test
