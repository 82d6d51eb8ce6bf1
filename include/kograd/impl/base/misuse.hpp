/// \file
/// How the operators refuse, at compile time, an argument of the wrong type.
#pragma once

#include <type_traits>
#include <utility>

/// Compiles the statement that follows only if `condition` holds, and else fails with `message`.
/// So of several in a row only the first that fails is reported, and one mistake gives one error.
#define KOGRAD_REQUIRE(condition, message) \
  if constexpr (!(condition)) {            \
    static_assert(condition, message);     \
  } else

/// Ends every message about an argument that is no tensor.
#define KOGRAD_TENSOR_HINT                                                                      \
  ". For an OffsetView pass .view(), whose indices start at 0; for a DualView, .view_device() " \
  "or .view_host(); for an mdspan or a std::vector, a TensorRef"

namespace kograd::impl {

/// Matching a member rather than the template keeps <Kokkos_OffsetView.hpp> out of users' files.
template <class Argument, class = void>
inline constexpr bool is_offset_view = false;

template <class Argument>
inline constexpr bool
    is_offset_view<Argument, std::void_t<decltype(std::declval<const Argument&>().begins())>> =
        true;

}  // namespace kograd::impl
