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

class ForcedHost final : public impl::cpu::Host {
 public:
  ForcedHost(const int threads, EngineTrace& trace) : threads_(threads), trace_(trace) {}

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

 private:
  int threads_;
  EngineTrace& trace_;
  Allocation workspace_{nullptr, nullptr};
};

}  // namespace

EngineTrace run_forced(const StoredScatter& call, const ScatterTuning& tuning, const int threads) {
  EngineTrace trace;
  ForcedHost host(threads, trace);
  Allocation staging{nullptr, nullptr};
  impl::scatter::host::HostEngine engine(
      host, [&](const std::size_t bytes) { return renew(staging, bytes); }, tuning);
  impl::scatter::compose(engine, call.arguments(), call.filled().summation);
  trace.error = engine.error();
  return trace;
}

}  // namespace kograd::test
