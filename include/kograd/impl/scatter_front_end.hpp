/// \file
/// The compile-time checks of the scatter operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/scatter_arguments.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run_scatter(const Context<ExecSpace>& context, const ScatterArguments& arguments);

template <class ExecSpace>
Shape run_indexed_shape(const Context<ExecSpace>& context, const IndexedShapeArguments& arguments);

}  // namespace kograd::impl
