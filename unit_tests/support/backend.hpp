/// \file
/// The backend under test, behind functions that need no Kokkos header: a test that uses only
/// these is compiled once and linked into the executable of every backend.
#pragma once

#include "support/memory.hpp"

#include <kograd/impl/entry/quantile_arguments.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/summation.hpp>

#include <functional>
#include <variant>

namespace kograd::test {

/// Initialises Kokkos, runs `body`, finalises Kokkos, and returns what `body` did.
int with_kokkos(const std::function<int()>& body);

/// The memory of the execution space under test.
const Memory& backend_memory();

bool backend_is_gpu();
int backend_concurrency();

/// The library's own choice of regime, on the default instance of the space under test.
void run_forward(const impl::MedianArguments& arguments);
void run_gradient(const impl::MedianGradArguments& arguments);

/// The same for the median, quantiles and k-th values alike.
using SelectCall =
    std::variant<impl::MedianArguments, impl::QuantileArguments, impl::KthValueArguments>;
using GradCall = std::variant<impl::MedianGradArguments, impl::QuantileGradArguments,
                              impl::KthValueGradArguments>;
void run_selection(const SelectCall& selection);
void run_differentiation(const GradCall& differentiation);

/// The same for the scatter and gather operators, through one Context that all tests share.
void run_scatter_operator(const impl::ScatterArguments& arguments, Summation summation);
impl::Shape run_indexed_shape(const impl::IndexedShapeArguments& arguments);

/// Act on that Context, as its members of these names do.
void defer_index_errors(bool defer);
void check_index_errors();
std::size_t workspace_bytes();
void release_scatter_workspace();

}  // namespace kograd::test
