/// \file
/// The list of operators, for code that passes their calls through one function: the C interface,
/// the benchmarks and the tests. `impl::run(context, arguments)` has an overload for each.
#pragma once

#include <kograd/impl/entry/kron_apply_arguments.hpp>
#include <kograd/impl/entry/kron_arguments.hpp>
#include <kograd/impl/entry/median_arguments.hpp>
#include <kograd/impl/entry/quantile_arguments.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>

#include <variant>

namespace kograd::impl {

using AnyArguments =
    std::variant<const MedianArguments*, const MedianGradArguments*, const QuantileArguments*,
                 const QuantileGradArguments*, const KthValueArguments*,
                 const KthValueGradArguments*, const ScatterArguments*, const KronArguments*,
                 const KronGradArguments*, const KronApplyArguments*,
                 const KronApplyGradArguments*>;

}  // namespace kograd::impl
