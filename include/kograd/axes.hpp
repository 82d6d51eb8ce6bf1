/// \file
/// The axes that an operator reduces.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace kograd {

/// The type of `all_axes`.
struct AllAxes {
  explicit AllAxes() = default;
};

/// Every axis of the tensor.
inline constexpr AllAxes all_axes{};

/// `all_axes`, one axis or a list of them: `0`, `{0}`, `{0, -1}`. A negative axis counts from the
/// end, and the order is irrelevant. An operator throws std::invalid_argument for an axis out of
/// range, a repeated one, or an empty list, on whose meaning libraries disagree.
class Axes {
 public:
  /// The empty list, so that `{}` is refused with the same message as any other empty list.
  Axes() = default;

  constexpr Axes(AllAxes /*all*/) : all_(true) {}

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Axes(const Integer axis) {
    append(axis);
  }

  Axes(const std::initializer_list<std::int64_t> axes) { append_all(axes); }

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Axes(const std::vector<Integer>& axes) {
    append_all(axes);
  }

  bool is_all() const { return all_; }

  /// The axes as they were listed; none for `all_axes`.
  const std::int64_t* begin() const { return axes_; }
  const std::int64_t* end() const { return axes_ + size_; }
  int size() const { return size_; }

 private:
  template <class Integer>
  void append(const Integer axis) {
    // Of max_rank + 1 axes one is already repeated or out of range, so later ones add nothing.
    if (size_ <= max_rank) {
      const auto wide = static_cast<std::int64_t>(axis);
      axes_[size_++] = std::is_unsigned_v<Integer> && wide < 0 ? INT64_MAX : wide;
    }
  }

  template <class List>
  void append_all(const List& axes) {
    for (const auto axis : axes) {
      append(axis);
    }
  }

  bool all_ = false;
  int size_ = 0;
  std::int64_t axes_[max_rank + 1] = {};
};

}  // namespace kograd
