/// \file
/// The backend under test, behind functions that need no Kokkos header: a test that uses only
/// these is compiled once and linked into the executable of every backend.
#pragma once

#include "support/memory.hpp"

#include <kograd/impl/median_arguments.hpp>

#include <functional>

namespace kograd::test {

/// Initialises Kokkos, runs `body`, finalises Kokkos, and returns what `body` did.
int with_kokkos(const std::function<int()>& body);

/// The memory of the execution space under test.
const Memory& backend_memory();

bool backend_is_gpu();

/// The library's own choice of regime, on the default instance of the space under test.
void run_forward(const impl::MedianArguments& arguments);
void run_gradient(const impl::MedianGradArguments& arguments);

}  // namespace kograd::test
