/// \file
/// Turns Views, DynRankViews and TensorRefs into impl::Tensor, and instances into Contexts.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/tensor_ref.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

namespace kograd::impl {

template <class ExecSpace>
Context<ExecSpace> to_context(const ExecSpace& space) {
  return context_of_instance(space);
}

template <class ExecSpace>
const Context<ExecSpace>& to_context(const Context<ExecSpace>& context) {
  return context;
}

/// What the static_asserts of an operator ask about an argument. Whatever is no tensor fails
/// only `is_tensor`, so that one mistake gives one message.
template <class Argument, class = void>
struct Traits {
  static constexpr bool is_tensor = false;
  static constexpr bool is_writable = true;
  static constexpr int static_rank = -1;
  static constexpr DType type = DType::unsupported;

  template <class Space>
  static constexpr bool is_accessible_from = true;
};

template <class Argument>
constexpr int static_rank_of() {
  int rank = -1;
  if constexpr (Kokkos::is_view<Argument>::value) {
    rank = static_cast<int>(Argument::rank);
  }
  return rank;
}

// Matching members rather than templates keeps <Kokkos_DynRankView.hpp> out of users' files.
template <class Argument>
struct Traits<Argument, std::void_t<typename Argument::memory_space,
                                    decltype(std::declval<const Argument&>().data()),
                                    decltype(std::declval<const Argument&>().extent(0))>> {
  using Element = std::remove_pointer_t<decltype(std::declval<const Argument&>().data())>;

  static constexpr bool is_tensor = true;
  static constexpr bool is_writable = !std::is_const_v<Element>;
  static constexpr int static_rank = static_rank_of<Argument>();  ///< -1 if dynamic
  static constexpr DType type = dtype_of<Element>();

  template <class Space>
  static constexpr bool is_accessible_from =
      Kokkos::SpaceAccessibility<typename Space::execution_space,
                                 typename Argument::memory_space>::accessible;
};

template <class Argument>
struct Traits<AddTo<Argument>> : Traits<Argument> {};

template <class Argument>
inline constexpr bool is_none = std::is_same_v<Argument, None>;

/// True unless `Argument` is a tensor of another type than `type`.
template <class Argument>
constexpr bool has_type(const DType type) {
  return !Traits<Argument>::is_tensor || Traits<Argument>::type == type;
}

/// Whether KOGRAD_TYPES lists the type.
constexpr bool is_compiled_type(const DType type) {
  return ((KOGRAD_TYPE_MASK >> static_cast<int>(type)) & 1) != 0;
}

template <class T, class MemorySpace>
Tensor erase(const TensorRef<T, MemorySpace>& ref) {
  Tensor tensor{const_cast<std::remove_const_t<T>*>(ref.data()), dtype_of<T>(), {ref.rank()}};
  for (int axis = 0; axis < ref.rank(); ++axis) {
    tensor.shape.extents[axis] = ref.extent(axis);
    tensor.strides[axis] = ref.stride(axis);
  }
  return tensor;
}

template <class View>
Tensor erase(const View& view) {
  using Layout = typename View::array_layout;
  static_assert(std::is_same_v<Layout, Kokkos::LayoutLeft> ||
                    std::is_same_v<Layout, Kokkos::LayoutRight> ||
                    std::is_same_v<Layout, Kokkos::LayoutStride>,
                "kograd: a View must have LayoutLeft, LayoutRight or LayoutStride");
  int rank = Traits<View>::static_rank;
  std::int64_t extents[max_axes] = {};
  std::int64_t strides[max_axes] = {};
  if constexpr (Traits<View>::static_rank < 0) {
    rank = static_cast<int>(view.rank());
    view.stride(strides);  // Kokkos 3.4's DynRankView has no stride(axis).
  } else if constexpr (Traits<View>::static_rank > 0) {
    for (int axis = 0; axis < rank; ++axis) {
      strides[axis] = static_cast<std::int64_t>(view.stride(axis));
    }
  }
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = static_cast<std::int64_t>(view.extent(axis));
  }
  return make_tensor(view.data(), Traits<View>::type, rank, extents, rank, strides);
}

template <class Argument>
std::optional<Tensor> erase_unless_none(const Argument& argument) {
  std::optional<Tensor> tensor;
  if constexpr (!is_none<Argument>) {
    tensor = impl::erase(argument);
  }
  return tensor;
}

inline Gradient erase_gradient(None /*none*/) { return {}; }

template <class View>
Gradient erase_gradient(const AddTo<View>& gradient) {
  return {Gradient::Store::add, impl::erase(gradient.tensor)};
}

template <class View>
Gradient erase_gradient(const View& gradient) {
  return {Gradient::Store::overwrite, impl::erase(gradient)};
}

}  // namespace kograd::impl
