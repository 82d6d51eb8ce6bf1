/// \file
/// Chooses the row for the arguments of a function of in_kernel.hpp, or refuses them at compile
/// time.
#pragma once

#include <kograd/impl/base/misuse.hpp>
#include <kograd/impl/kernels/in_kernel_rules.hpp>
#include <kograd/impl/kernels/in_kernel_team.hpp>
#include <kograd/impl/kernels/in_kernel_thread.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace kograd::impl::in_kernel {

enum class Mistake : std::uint8_t {
  none,
  offset_view,
  no_array,
  no_list,
  element_type,
  read_only,
  no_team
};

/// Reports the mistake, and stands in for the row so that no other error follows.
template <Mistake Made>
struct RefusedRow {
  using Element = float;

  template <class... Arguments>
  KOGRAD_FUNCTION explicit RefusedRow(const Arguments&... /*arguments*/) {
    static_assert(Made != Mistake::offset_view,
                  "kograd/in_kernel.hpp: for an OffsetView pass .view(), whose indices start at 0");
    static_assert(
        Made != Mistake::no_array,
        "kograd/in_kernel.hpp: values must be a built-in array or a Kokkos::Array of 1 to "
        "128 elements; for others, use the function that ends in _in_place");
    static_assert(Made != Mistake::no_list,
                  "kograd/in_kernel.hpp: values must be a View of rank 1, or give element i as "
                  "values(i) or values[i]. For a DualView pass .view_device() or .view_host()");
    static_assert(
        Made != Mistake::element_type,
        "kograd/in_kernel.hpp: elements must be float16, bfloat16, float, double or integers");
    static_assert(Made != Mistake::read_only,
                  "kograd/in_kernel.hpp: values must be writable to be selected in place");
    static_assert(Made != Mistake::no_team,
                  "kograd/in_kernel.hpp: team must be the member handle of a TeamPolicy");
  }

  KOGRAD_FUNCTION static int length() { return 0; }
  KOGRAD_FUNCTION static int values() { return 0; }
  KOGRAD_FUNCTION static RankKeys<std::uint32_t> keys_at(int /*rank*/, bool /*with_next*/) {
    return {};
  }
};

template <class Values, class = void>
inline constexpr bool is_subscripted = false;

template <class Values>
inline constexpr bool is_subscripted<Values, std::void_t<decltype(std::declval<Values&>()[0])>> =
    true;

template <class Values>
constexpr bool is_list() {
  if constexpr (Kokkos::is_view<std::remove_const_t<Values>>::value) {
    return static_cast<int>(Values::rank) == 1;
  } else {
    return is_called_with_index<Values> || is_subscripted<Values>;
  }
}

template <class Values, bool IsPermuted>
constexpr Mistake mistake_in_list() {
  if constexpr (is_offset_view<Values>) {
    return Mistake::offset_view;
  } else if constexpr (!is_list<Values>()) {
    return Mistake::no_list;
  } else {
    using Reference = ElementReference<Values>;
    constexpr bool is_writable = std::is_lvalue_reference_v<Reference> &&
                                 !std::is_const_v<std::remove_reference_t<Reference>>;
    if (!is_element_type<std::decay_t<Reference>>()) {
      return Mistake::element_type;
    }
    return IsPermuted && !is_writable ? Mistake::read_only : Mistake::none;
  }
}

template <class Values, bool IsPermuted = false>
inline constexpr Mistake list_mistake = mistake_in_list<Values, IsPermuted>();

template <class Array>
inline constexpr Mistake array_mistake =
    fixed_length<Array> >= 1 && fixed_length<Array> <= 128 ? list_mistake<const Array>
                                                           : Mistake::no_array;

template <class Member, class Values, class = void>
inline constexpr Mistake team_mistake = Mistake::no_team;

template <class Member, class Values>
inline constexpr Mistake
    team_mistake<Member, Values, std::void_t<decltype(std::declval<const Member&>().team_rank())>> =
        list_mistake<const Values>;

template <Mistake Made, class Row>
using RowUnless = std::conditional_t<Made == Mistake::none, Row, RefusedRow<Made>>;

template <class Array>
using NetworkRowOf = RowUnless<array_mistake<Array>, NetworkRow<Array>>;

template <class Values>
using PermutedRowOf =
    RowUnless<list_mistake<std::remove_reference_t<Values>, true>, PermutedRow<Values>>;

template <class Member, class Values>
using TeamRowOf = RowUnless<team_mistake<Member, Values>, TeamRow<Member, Values>>;

}  // namespace kograd::impl::in_kernel
