/// \file
/// Lays out several arrays in one allocation.
#pragma once

#include <kograd/impl/base/macros.hpp>

#include <cstddef>
#include <cstdint>

namespace kograd::impl {

/// An array in a block of memory whose address is not known yet.
template <class T>
struct Placed {
  std::size_t offset;

  KOGRAD_FUNCTION T* in(std::byte* block) const { return reinterpret_cast<T*>(block + offset); }
};

/// Lays arrays out one after the other, in the workspace or in a team's scratch.
class WorkspaceLayout {
 public:
  explicit WorkspaceLayout(const std::size_t alignment = 64) : alignment_(alignment) {}

  template <class T>
  Placed<T> add(const std::int64_t count) {
    const Placed<T> placed{bytes_};
    bytes_ += (count * sizeof(T) + alignment_ - 1) / alignment_ * alignment_;
    return placed;
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t alignment_;
  std::size_t bytes_ = 0;
};

}  // namespace kograd::impl
