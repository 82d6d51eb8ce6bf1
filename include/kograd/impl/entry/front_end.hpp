/// \file
/// Turns Views, DynRankViews and TensorRefs into impl::Tensor, and instances into Contexts.
#pragma once

#include <kograd/context.hpp>
#include <kograd/gradient.hpp>
#include <kograd/impl/base/misuse.hpp>
#include <kograd/tensor_ref.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kograd::impl {

#define KOGRAD_LIST_SPACE(Space) Space,
using FirstCompiledSpace =
    std::tuple_element_t<0, std::tuple<KOGRAD_FOR_EACH_SPACE(KOGRAD_LIST_SPACE) void>>;
#undef KOGRAD_LIST_SPACE

/// The execution space of the first argument of an operator. For one that `to_context` refuses it
/// is any space of the build, so that no other error follows.
template <class Space>
struct SpaceOf {
  static constexpr bool is_valid = Kokkos::is_execution_space<Space>::value;
  using type = std::conditional_t<is_valid, Space, FirstCompiledSpace>;
};

template <class ExecSpace>
struct SpaceOf<Context<ExecSpace>> : SpaceOf<ExecSpace> {};

template <class Space>
Context<typename SpaceOf<Space>::type> to_context([[maybe_unused]] const Space& space) {
  static_assert(SpaceOf<Space>::is_valid,
                "kograd: the first argument must be an execution space instance or a Context");
  if constexpr (SpaceOf<Space>::is_valid) {
    return context_of_instance(space);
  } else {
    return context_of_instance(typename SpaceOf<Space>::type());
  }
}

template <class ExecSpace>
const Context<ExecSpace>& to_context(const Context<ExecSpace>& context) {
  return context;
}

template <class Space, class MemorySpace>
inline constexpr bool can_access =
    !SpaceOf<Space>::is_valid ||
    Kokkos::SpaceAccessibility<typename SpaceOf<Space>::type, MemorySpace>::accessible;

template <class Space>
inline constexpr bool can_access<Space, void> = true;

/// A DynamicView has the members of a View, but its elements lie in separate chunks.
template <class Argument, class = void>
inline constexpr bool is_dynamic_view = false;

template <class Argument>
inline constexpr bool
    is_dynamic_view<Argument, std::void_t<decltype(std::declval<const Argument&>().chunk_size())>> =
        true;

/// What the checks of an operator ask about an argument. `none`, and whatever else is no tensor,
/// fails only `is_tensor`.
template <class Argument, class = void>
struct Traits {
  static constexpr bool is_tensor = false;
  static constexpr bool is_writable = true;
  static constexpr int static_rank = -1;
  static constexpr DType type = DType::unsupported;

  template <class Space>
  static constexpr bool is_accessible_from = true;
};

/// A View of `Kokkos::Array` is a tensor with one more axis, which runs through the components.
template <class Argument, class Value = std::remove_const_t<typename Argument::value_type>,
          class = void>
struct Components {
  using Scalar = Value;
  static constexpr std::int64_t count = 0;  ///< 0 unless there is such an axis.
};

template <class View, class T, std::size_t N>
struct Components<View, Kokkos::Array<T, N>,
                  std::enable_if_t<Kokkos::is_view<View>::value && (N > 0)>> {
  using Scalar = T;
  static constexpr std::int64_t count = N;
};

template <class Argument>
constexpr int static_rank_of() {
  int rank = -1;
  if constexpr (Kokkos::is_view<Argument>::value) {
    rank = static_cast<int>(Argument::rank) + (Components<Argument>::count > 0 ? 1 : 0);
  }
  return rank;
}

// Matching members rather than templates keeps <Kokkos_DynRankView.hpp> out of users' files.
template <class Argument>
struct Traits<
    Argument,
    std::void_t<typename Argument::memory_space, typename Argument::value_type,
                decltype(std::declval<const Argument&>().data()),
                decltype(std::declval<const Argument&>().extent(0)),
                std::enable_if_t<!is_offset_view<Argument> && !is_dynamic_view<Argument>>>> {
  // Not what `data()` points to: in a specialised View, that is only a part of an element.
  using Element = typename Argument::value_type;

  static constexpr bool is_tensor = true;
  static constexpr bool is_writable = !std::is_const_v<Element>;
  static constexpr int static_rank = static_rank_of<Argument>();  ///< -1 if dynamic
  static constexpr DType type = dtype_of<typename Components<Argument>::Scalar>();

  template <class Space>
  static constexpr bool is_accessible_from = can_access<Space, typename Argument::memory_space>;
};

template <class Argument>
struct Traits<AddTo<Argument>> : Traits<Argument> {
  static constexpr bool is_tensor = false;
};

template <class Argument>
inline constexpr bool is_tensor = Traits<Argument>::is_tensor;

template <class Argument>
inline constexpr bool is_none = std::is_same_v<Argument, None>;

template <class Argument>
inline constexpr bool is_gradient = is_tensor<Argument> || is_none<Argument>;

template <class Argument>
inline constexpr bool is_gradient<AddTo<Argument>> = is_tensor<Argument>;

/// Whether each of the arguments is `none` or has elements of `type`.
template <class... Arguments>
constexpr bool has_type(const DType type) {
  return ((is_none<Arguments> || Traits<Arguments>::type == type) && ...);
}

/// Whether `A` has from `least` to `most` axes more than `B`, or a rank is not yet known.
template <class A, class B>
constexpr bool rank_exceeds_by(const int least, const int most) {
  const int a = Traits<A>::static_rank;
  const int b = Traits<B>::static_rank;
  return a < 0 || b < 0 || (least <= a - b && a - b <= most);
}

template <class A, class B>
inline constexpr bool may_have_one_rank = rank_exceeds_by<A, B>(0, 0);

template <class Space, class... Arguments>
inline constexpr bool are_accessible = (Traits<Arguments>::template is_accessible_from<Space> &&
                                        ...);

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
  constexpr std::int64_t components = Components<View>::count;
  static_assert(components == 0 || KOKKOS_VERSION >= 40400 || Traits<View>::static_rank == 1 ||
                    std::is_same_v<Layout, Kokkos::LayoutRight>,
                "kograd: before Kokkos 4.4, a View of Kokkos::Array must have LayoutRight");
  int rank = Traits<View>::static_rank - (components > 0 ? 1 : 0);
  std::int64_t extents[max_axes] = {};
  std::int64_t strides[max_axes] = {};
  if constexpr (Traits<View>::static_rank < 0) {
    rank = static_cast<int>(view.rank());
    view.stride(strides);  // Kokkos 3.4's DynRankView has no stride(axis).
  } else if constexpr (static_cast<int>(View::rank) > 0) {
    for (int axis = 0; axis < rank; ++axis) {
      strides[axis] =
          static_cast<std::int64_t>(view.stride(axis)) * (components > 0 ? components : 1);
    }
  }
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = static_cast<std::int64_t>(view.extent(axis));
  }
  if constexpr (components > 0) {
    extents[rank] = components;
    strides[rank++] = 1;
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
