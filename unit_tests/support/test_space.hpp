/// \file
/// The execution space under test, for files that are compiled once for each.
#pragma once

#include <Kokkos_Core.hpp>

namespace kograd::test {

using TestSpace = Kokkos::KOGRAD_TEST_SPACE;
using TestMemorySpace = TestSpace::memory_space;

}  // namespace kograd::test
