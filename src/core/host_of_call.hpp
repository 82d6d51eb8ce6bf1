/// \file
/// Lends the threads of a host execution space to code that includes no Kokkos.
#pragma once

#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "primitives/thread_group.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

struct RunWorker {
  cpu::Host::Task task;
  const void* closure;

  void operator()(const std::int64_t worker) const { task(closure, static_cast<int>(worker)); }
};

template <class ExecSpace>
class HostOfCall final : public cpu::Host {
 public:
  explicit HostOfCall(Call<ExecSpace>& call) : call_(call) {}

  int concurrency() const override {
    const int available = call_.space().concurrency();
    return min(available, call_.thread_limit().value_or(available));
  }

  /// Serial, OpenMP and Threads finish a kernel before `parallel_for` returns.
  void launch(const char* label, const int workers, const Task task,
              const void* closure) const override {
    if (workers == 1 && !Kokkos::Profiling::profileLibraryLoaded()) {
      task(closure, 0);  // A launch would wake the whole pool, and only a tool needs to see one.
      return;
    }
    Kokkos::parallel_for(label, RangePolicy<ExecSpace>(call_.space(), 0, workers),
                         RunWorker{task, closure});
  }

  std::byte* workspace(const std::size_t bytes) override { return call_.workspace(bytes); }

 private:
  Call<ExecSpace>& call_;
};

}  // namespace kograd::impl
