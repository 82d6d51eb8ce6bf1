/// \file
/// Key: a NumPy subscript, for index_get and index_put.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/slice.hpp>

#include <cstdint>
#include <type_traits>

namespace kograd {

template <class ExecSpace>
class ScatterPlan;

namespace impl {

template <class Item>
inline constexpr bool is_plan = false;

template <class ExecSpace>
inline constexpr bool is_plan<ScatterPlan<ExecSpace>> = true;

template <class Item>
inline constexpr bool is_kokkos_all = std::is_same_v<const Item, const decltype(Kokkos::ALL)>;

/// The memory space of a tensor or a plan, and void for any other item.
template <class Item, bool = Traits<Item>::is_tensor>
struct MemorySpaceOf {
  using type = void;
};

template <class Item>
struct MemorySpaceOf<Item, true> {
  using type = typename Item::memory_space;
};

template <class ExecSpace>
struct MemorySpaceOf<ScatterPlan<ExecSpace>, false> {
  using type = typename ExecSpace::memory_space;
};

}  // namespace impl

/// A list of items, read against the axes of a tensor from left to right as NumPy reads a
/// subscript. `key(...)` makes one; `append` extends one at run time.
///
///     Kokkos::ALL, Slice    a whole axis, or every `step`-th element of a part
///     an integer            one coordinate; the axis disappears
///     an index tensor       coordinates, of 32 or 64 bits, on one axis
///     a ScatterPlan         its connectivity; the key may then have no tensor and no other plan
///     a tensor of bool      a mask over as many axes as it has: the true elements, in order
///     a bool                a mask of rank 0: a new axis of extent 1 if true, 0 if false
///     new_axis, ellipsis    an axis of extent 1; as many whole axes as are left
///
/// `MemorySpaces` are those in which its tensors may lie. It does not own them: they must outlive
/// the calls that use it, and it sees later changes to their elements.
template <class... MemorySpaces>
class Key {
 public:
  /// Adds an item at the end.
  template <class Item>
  Key& append(const Item& item) {
    using Traits = impl::Traits<Item>;
    if constexpr (Traits::is_tensor) {
      KOGRAD_REQUIRE(impl::is_coordinate(Traits::type) || Traits::type == impl::DType::boolean,
                     "kograd::key: a tensor must hold bool, or signed integers of 32 or 64 bits")
      KOGRAD_REQUIRE((std::is_same_v<typename Item::memory_space, MemorySpaces> || ...),
                     "kograd::Key::append: a tensor must be in a memory space that the Key names") {
        items_.emplace_back(impl::erase(item));
      }
    } else if constexpr (impl::is_plan<Item>) {
      KOGRAD_REQUIRE(
          (std::is_same_v<typename impl::MemorySpaceOf<Item>::type, MemorySpaces> || ...),
          "kograd::Key::append: a plan must be in a memory space that the Key names") {
        items_.emplace_back(item.plan_);
      }
    } else if constexpr (impl::is_kokkos_all<Item>) {
      items_.emplace_back(Slice());
    } else if constexpr (std::is_integral_v<Item> && !std::is_same_v<Item, bool>) {
      const auto wide = static_cast<std::int64_t>(item);
      items_.emplace_back(std::is_unsigned_v<Item> && wide < 0 ? std::int64_t{INT64_MAX} : wide);
    } else if constexpr (std::is_same_v<Item, bool> || std::is_same_v<Item, Slice> ||
                         std::is_same_v<Item, NewAxis> || std::is_same_v<Item, Ellipsis>) {
      items_.emplace_back(item);
    } else {
      static_assert(Traits::is_tensor,
                    "kograd::key: an item must be a tensor, an integer, a bool, a Slice, "
                    "Kokkos::ALL, new_axis, ellipsis or a ScatterPlan" KOGRAD_TENSOR_HINT);
    }
    return *this;
  }

  /// For the operators.
  const impl::KeyItems& items() const { return items_; }

 private:
  impl::KeyItems items_;
};

/// `key(rows, Kokkos::ALL, Slice{1, 9, 2}, 3)` is NumPy's `[rows, :, 1:9:2, 3]`. Axes that the
/// items leave over are taken whole, so `key()` selects everything.
template <class... Items>
Key<typename impl::MemorySpaceOf<Items>::type...> key(const Items&... items) {
  static_assert((0 + ... + int{std::is_same_v<Items, Ellipsis>}) <= 1,
                "kograd::key: at most one item may be an ellipsis");
  Key<typename impl::MemorySpaceOf<Items>::type...> made;
  (made.append(items), ...);
  return made;
}

}  // namespace kograd
