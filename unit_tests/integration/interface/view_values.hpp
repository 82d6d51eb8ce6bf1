/// \file
/// Writes and reads the elements of any View in the memory of the test space, as doubles.
#pragma once

#include "support/backend.hpp"
#include "support/reference/array.hpp"
#include "support/test_space.hpp"

#include <Kokkos_DynRankView.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::test {

using Values = std::vector<double>;
using Kokkos::ALL;
using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;

template <class Data, class Layout = LayoutRight>
using View = Kokkos::View<Data, Layout, TestMemorySpace>;

/// Calls `visit` with the address of each element of a View, in row-major order. It asks the View
/// itself, so that it shares nothing with the library's front end.
template <class AnyView, class Visit>
void for_each_address(const AnyView& view, const int rank, const Visit& visit) {
  std::int64_t all_strides[max_rank] = {};
  view.stride(all_strides);
  Extents shape;
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(static_cast<std::int64_t>(view.extent(axis)));
  }
  for (const std::int64_t offset : list_offsets(shape, Extents(all_strides, all_strides + rank))) {
    visit(view.data() + offset);
  }
}

template <class... Properties>
int rank_of(const Kokkos::View<Properties...>& /*view*/) {
  return static_cast<int>(Kokkos::View<Properties...>::rank);
}

template <class... Properties>
int rank_of(const Kokkos::DynRankView<Properties...>& view) {
  return static_cast<int>(view.rank());
}

/// Calls `visit` with the address and type of each component: a complex element has two.
template <class AnyView, class Visit>
void for_each_component(const AnyView& view, const Visit& visit) {
  using Element = typename AnyView::value_type;
  constexpr DType type = component_of(impl::dtype_of<Element>());
  for_each_address(view, rank_of(view), [&](Element* address) {
    for (std::size_t offset = 0; offset < sizeof(Element); offset += size_of(type)) {
      visit(reinterpret_cast<std::byte*>(address) + offset, type);
    }
  });
}

template <class AnyView>
AnyView assign(const AnyView& view, const Values& values) {
  std::size_t next = 0;
  for_each_component(view, [&](std::byte* address, const DType type) {
    const Word word = from_double(type, values.at(next++));
    backend_memory().copy_in(address, &word, size_of(type));
  });
  return view;
}

template <class AnyView>
Values read(const AnyView& view) {
  Values values;
  for_each_component(view, [&](const std::byte* address, const DType type) {
    Word word = 0;
    backend_memory().copy_out(&word, address, size_of(type));
    values.push_back(to_double(type, word));
  });
  return values;
}

}  // namespace kograd::test
