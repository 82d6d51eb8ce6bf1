#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/impl/base/macros.hpp>

namespace kograd::impl {

/// A hint for a GPU to fetch the 64 bytes around an address into its L2 cache.
KOGRAD_FUNCTION void prefetch_to_l2([[maybe_unused]] const void* const address) {
#ifdef KOGRAD_CUDA_INTRINSICS
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

}  // namespace kograd::impl
