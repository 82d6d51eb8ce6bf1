#pragma once

#include "primitives/intrinsics.hpp"

#include <kograd/impl/base/macros.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// The address of `data[offset]`, for a loop that adds other offsets to it. nvcc is made to keep it
/// whole: it would rather work it out again at every access, in twice the instructions.
/// It may lie outside the array, if nothing is accessed there. \pre `data` is not in scratch.
template <class Cell>
KOGRAD_FUNCTION Cell* kept_address(Cell* const data, const std::int64_t offset) {
#ifdef KOGRAD_CUDA_INTRINSICS
  std::size_t address = __cvta_generic_to_global(data + offset);
  asm("" : "+l"(address));
  return static_cast<Cell*>(__cvta_global_to_generic(address));
#else
  // NOLINTNEXTLINE(performance-no-int-to-ptr): outside the array, `data + offset` is undefined
  return reinterpret_cast<Cell*>(reinterpret_cast<std::uintptr_t>(data) + offset * sizeof(Cell));
#endif
}

}  // namespace kograd::impl
