/// \file
/// The items of a key that are neither numbers nor tensors.
#pragma once

#include <cstdint>
#include <optional>

namespace kograd {

/// Python's `start:stop:step`; `Slice{}` is the whole axis and `Slice{{}, {}, -1}` reverses it.
/// A negative bound counts from the end, and bounds past an end are clamped. A step of 0 throws.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

/// The type of `ellipsis`.
struct Ellipsis {
  explicit Ellipsis() = default;
};

/// Python's `...`: as many whole axes as the other items leave. At most one in a key.
inline constexpr Ellipsis ellipsis{};

/// The type of `new_axis`.
struct NewAxis {
  explicit NewAxis() = default;
};

/// NumPy's `newaxis`: adds an axis of extent 1 to the selection.
inline constexpr NewAxis new_axis{};

}  // namespace kograd
