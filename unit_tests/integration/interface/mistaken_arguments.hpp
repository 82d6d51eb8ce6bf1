/// \file
/// Arguments for the calls that must not compile. A compiler reports a mistake once for each set of
/// types, so no two of those calls may make the same one with the same types.
#pragma once

#include "support/test_space.hpp"

#include <Kokkos_DualView.hpp>
#include <Kokkos_OffsetView.hpp>

namespace kograd::test {

template <class Data>
Kokkos::View<Data, TestMemorySpace> view() {
  return {};
}

template <class Data>
Kokkos::Experimental::OffsetView<Data, TestMemorySpace> offset_view() {
  return {};
}

template <class Data>
Kokkos::DualView<Data> dual_view() {
  return {};
}

}  // namespace kograd::test
