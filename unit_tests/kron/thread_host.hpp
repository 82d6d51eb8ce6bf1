/// \file
/// A Host with any number of threads, whatever Kokkos was given.
#pragma once

#include "primitives/thread_group.hpp"
#include "support/memory.hpp"

#include <cstring>
#include <thread>
#include <vector>

namespace kograd::test {

class ThreadHost final : public impl::cpu::Host {
 public:
  explicit ThreadHost(const int threads) : threads_(threads) {}

  int concurrency() const override { return threads_; }

  void launch(const char* /*label*/, const int workers, const Task task,
              const void* closure) const override {
    std::vector<std::thread> others;
    for (int worker = 1; worker < workers; ++worker) {
      others.emplace_back(task, closure, worker);
    }
    task(closure, 0);
    for (std::thread& other : others) {
      other.join();
    }
  }

  /// Dirty, and of just the size asked for, so that a sanitizer sees any overrun.
  std::byte* workspace(const std::size_t bytes) override {
    workspace_ = host_memory().allocate(bytes);
    std::memset(workspace_.get(), 0x5a, bytes);
    return workspace_.get();
  }

 private:
  int threads_;
  Allocation workspace_{nullptr, nullptr};
};

}  // namespace kograd::test
