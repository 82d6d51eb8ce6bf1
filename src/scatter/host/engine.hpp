/// \file
/// The Engine for CPUs, for code that includes no Kokkos.
#pragma once

#include "core/index_error.hpp"
#include "primitives/thread_group.hpp"
#include "scatter/engine.hpp"
#include "scatter/host/tuning.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::host_scatter {

/// The numbers of the report of a bad index or a wrong count.
struct IndexError {
  IndexOrigin origin;
  std::int64_t extent;
  std::int64_t position;
  std::int64_t value;
};

/// What the Engine needs from a Call beside its Host.
class Caller {
 public:
  virtual std::byte* staging(std::size_t bytes) = 0;

  /// At most once.
  virtual void report(const IndexError& error) = 0;

 protected:
  ~Caller() = default;
};

void run_engine(cpu::Host& host, Caller& caller, const Tuning& tuning, const EngineTask& task);

}  // namespace kograd::impl::host_scatter
