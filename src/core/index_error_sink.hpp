/// \file
/// The kernel's side of reporting a bad index.
#pragma once

#include "core/index_error.hpp"

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace kograd::impl {

/// A kernel's handle on the IndexErrorRecord of its Context.
struct IndexErrorSink {
  IndexErrorRecord* record;
  int* raised;
  std::uint64_t call;
  const char* op;
  std::int64_t extent;
  IndexOrigin origin = {};

  /// `position` counts through the index tensor in row-major order.
  KOKKOS_FUNCTION void report(const std::int64_t position, const std::int64_t value) const {
    if (Kokkos::atomic_fetch_min(&record->call, call) < call) {
      return;
    }
    for (int piece = 0; piece < IndexErrorRecord::pieces; ++piece) {
      Kokkos::atomic_fetch_min(&record->words[piece],
                               IndexErrorRecord::word(piece, position, value));
    }
    record->op = op;
    record->extent = extent;
    record->origin = origin;
    *raised = 1;
  }
};

}  // namespace kograd::impl
