/// \file
/// What every step of the CPU's engine runs with.
#pragma once

#include "primitives/thread_group.hpp"
#include "scatter/host/tuning.hpp"

#include <atomic>
#include <cstdint>

namespace kograd::impl::scatter::host {

using cpu::for_each_part;
using cpu::Host;
using cpu::Range;
using cpu::round_up;
using cpu::ThreadGroup;

/// A thread that meets a bad index sets this, and goes on as if the index were 0.
using BadIndexFlag = std::atomic<bool>;

struct Step {
  Host& host;
  const Tuning& tuning;
  BadIndexFlag& bad_index;

  ThreadGroup threads(const std::int64_t elements) const {
    return {host, elements, tuning.elements_per_thread};
  }
};

}  // namespace kograd::impl::scatter::host
