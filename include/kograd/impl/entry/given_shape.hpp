/// \file
/// The ways in which a caller may write a shape.
#pragma once

#include <kograd/impl/entry/front_end.hpp>

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

namespace kograd::impl {

template <class List, class = void>
inline constexpr bool holds_integers = false;

template <class List>
inline constexpr bool
    holds_integers<List, std::enable_if_t<std::is_integral_v<
                             std::decay_t<decltype(*std::begin(std::declval<const List&>()))>>>> =
        true;

/// Braces, a container of integers, or a tensor whose shape is meant.
class GivenShape {
 public:
  /// Takes any integer, so that `{x.extent(0), 3}` does not narrow.
  struct Extent {
    template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
    Extent(const Integer extent) : value(static_cast<std::int64_t>(extent)) {}

    std::int64_t value;
  };

  GivenShape(const std::initializer_list<Extent> extents) { append_all(extents); }

  template <class Given, std::enable_if_t<std::is_class_v<Given>, int> = 0>
  GivenShape(const Given& given) {
    if constexpr (is_tensor<Given>) {
      const Shape shape = impl::erase(given).shape;
      extents_.assign(shape.extents, shape.extents + shape.rank);
    } else {
      KOGRAD_REQUIRE(
          holds_integers<Given>,
          "kograd::ScatterPlan: x_shape must be a list in braces, a container of integers, or a "
          "tensor" KOGRAD_TENSOR_HINT) {
        append_all(given);
      }
    }
  }

  /// \throws std::invalid_argument for too many axes, a negative extent or a count past 2^63.
  Shape shape() const {
    return make_tensor(nullptr, DType::u8, static_cast<int>(extents_.size()), extents_.data())
        .shape;
  }

 private:
  template <class List>
  void append_all(const List& extents) {
    for (const Extent extent : extents) {
      extents_.push_back(extent.value);
    }
  }

  std::vector<std::int64_t> extents_;
};

}  // namespace kograd::impl
