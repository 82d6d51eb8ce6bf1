/// \file
/// What all selections of in_kernel.hpp share: access to the elements, and the ranks that are
/// wanted.
///
/// Each algorithm is a *row* class. It has a type `Element`, its `length()`, the number of its
/// `values()` that are not NaN, and `keys_at(rank, with_next)`.
#pragma once

#include <kograd/impl/kernels/ordered_key.hpp>
#include <kograd/median_options.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace kograd::impl::in_kernel {

template <class T>
constexpr bool is_element_type() {
  if constexpr (std::is_integral_v<T>) {
    return !std::is_same_v<T, bool> && sizeof(T) <= 8;
  } else {
    return has_nan<T>;
  }
}

/// The key at a rank and the key at the next. If the next was not asked for, both are the same.
template <class Key>
struct RankKeys {
  Key lower;
  Key upper;
};

template <class Values, class = void>
inline constexpr bool is_called_with_index = false;

template <class Values>
inline constexpr bool
    is_called_with_index<Values, std::void_t<decltype(std::declval<Values&>()(0))>> = true;

template <class Values>
KOGRAD_FUNCTION decltype(auto) element_at(Values& values, const int i) {
  if constexpr (is_called_with_index<Values>) {
    return values(i);
  } else {
    return values[i];
  }
}

template <class Values>
using ElementReference = decltype(element_at(std::declval<Values&>(), 0));

template <class Array, class = void>
inline constexpr std::size_t fixed_length = std::extent_v<Array>;

template <class Array>
inline constexpr std::size_t fixed_length<Array, std::enable_if_t<(Array::size() > 0)>> =
    Array::size();

template <class Values>
KOGRAD_FUNCTION int checked_length([[maybe_unused]] const Values& values, const std::int64_t n) {
  if (n < 0 || n > INT32_MAX) {
    Kokkos::abort("kograd/in_kernel.hpp: n is not from 0 to 2^31 - 1");
  }
  std::size_t extent = fixed_length<Values> > 0 ? fixed_length<Values> : INT32_MAX;
  if constexpr (Kokkos::is_view<Values>::value) {
    extent = values.extent(0);
  }
  if (static_cast<std::size_t>(n) > extent) {
    Kokkos::abort("kograd/in_kernel.hpp: n is more than the extent of values");
  }
  return static_cast<int>(n);
}

template <bool SkipsNans, class Row>
KOGRAD_FUNCTION typename Row::Element median_in(Row row, const Mode mode) {
  using Order = OrderedKey<typename Row::Element>;
  if (!has_nan<typename Row::Element> && row.length() == 0) {
    Kokkos::abort("kograd/in_kernel.hpp: n is 0, and integers have no NaN");
  }
  const int values = row.values();
  if (values == 0 || (!SkipsNans && values < row.length())) {
    return Order::value_of(Order::last);
  }
  // For a sorting network the length is a constant. Using it lets the compiler drop the exchanges
  // that the middle does not depend on.
  const int count = SkipsNans ? values : row.length();
  const bool has_two = mode == Mode::avg && count % 2 == 0;
  const auto keys = row.keys_at((count - 1) / 2, has_two);
  return Order::value_of(has_two ? Order::mean(keys.lower, keys.upper) : keys.lower);
}

template <class Row>
KOGRAD_FUNCTION typename Row::Element kth_value_in(Row row, const std::int64_t k) {
  using Order = OrderedKey<typename Row::Element>;
  if (k < -row.length() || k >= row.length()) {
    Kokkos::abort("kograd/in_kernel.hpp: k is not from -n to n - 1");
  }
  const int rank = static_cast<int>(k < 0 ? k + row.length() : k);
  return Order::value_of(rank < row.values() ? row.keys_at(rank, false).lower : Order::last);
}

}  // namespace kograd::impl::in_kernel
