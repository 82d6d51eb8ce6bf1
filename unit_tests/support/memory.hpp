/// \file
/// A kind of memory, as a run-time value.
#pragma once

#include <cstddef>
#include <memory>

namespace kograd::test {

using Allocation = std::unique_ptr<std::byte, void (*)(std::byte*)>;

class Memory {
 public:
  virtual ~Memory() = default;

  /// Uninitialised, and aligned to 64 bytes.
  virtual Allocation allocate(std::size_t bytes) const = 0;

  /// From the host into this memory, and back. Both wait for queued kernels and for the copy.
  virtual void copy_in(void* to, const void* from, std::size_t bytes) const = 0;
  virtual void copy_out(void* to, const void* from, std::size_t bytes) const = 0;

  /// Between two ranges of this memory that do not overlap.
  virtual void copy_within(void* to, const void* from, std::size_t bytes) const = 0;
};

/// The ordinary heap. Needs no Kokkos.
const Memory& host_memory();

}  // namespace kograd::test
