/// \file
/// Loads indices, and notices those that are out of range.
#pragma once

#include "primitives/batch.hpp"
#include "scatter/problem.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// Kernels tell each other through this that an index is bad. A later kernel finds out which.
struct IndexGuard {
  std::uint64_t* suspect = nullptr;
  int* raised = nullptr;  ///< For the host.
  std::uint64_t call = 0;
  bool protects = false;

  KOGRAD_FUNCTION void notice() const {
    *suspect = call;
    *raised = 1;
  }
  KOGRAD_FUNCTION bool has_noticed() const { return *suspect == call; }

  /// Whether the kernel must write nothing. All its threads agree, because under protection an
  /// earlier kernel has read every index.
  KOGRAD_FUNCTION bool halts() const { return protects && has_noticed(); }
};

template <int N, class Addresses>
KOGRAD_FUNCTION void load_indices(std::int64_t (&indices)[N], const TypedData& index,
                                  const Addresses& places, const unsigned valid) {
  if (index.type == DType::i64) {
    load_as<std::int64_t>(indices, index.bytes, places, valid);
  } else {
    load_as<std::int32_t>(indices, index.bytes, places, valid);
  }
}

/// Loads indices and wraps them. Bad ones are noticed, and become 0.
template <int N, class Addresses>
KOGRAD_FUNCTION void load_slots(std::int64_t (&slots)[N], const TypedData& index,
                                const Addresses& places, const unsigned valid,
                                const std::int64_t extent, const IndexGuard& guard) {
  load_indices(slots, index, places, valid);
  bool are_plain = true;
  KOGRAD_UNROLL
  for (int k = 0; k < N; ++k) {
    are_plain &= static_cast<std::uint64_t>(slots[k]) < static_cast<std::uint64_t>(extent);
  }
  if (!are_plain) {
    KOGRAD_UNROLL
    for (int k = 0; k < N; ++k) {
      const std::uint64_t slot = wrap_index(slots[k], extent);
      const bool is_bad = slot >= static_cast<std::uint64_t>(extent);
      slots[k] = is_bad ? 0 : static_cast<std::int64_t>(slot);
      if (is_bad) {
        guard.notice();
      }
    }
  }
}

}  // namespace kograd::impl::scatter::gpu
