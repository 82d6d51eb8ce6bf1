/// \file
/// The compile-time checks of the quantile and kth_value operators, and their way into the compiled
/// library.
#pragma once

#include <kograd/impl/missing_front_end.hpp>
#include <kograd/impl/quantile_arguments.hpp>
#include <kograd/impl/select_checks.hpp>

#include <cstdint>

namespace kograd::impl {

template <class ExecSpace>
void run_quantile(const Context<ExecSpace>& context, const QuantileArguments& arguments);

template <class ExecSpace>
void run_quantile_grad(const Context<ExecSpace>& context, const QuantileGradArguments& arguments);

template <class ExecSpace>
void run_kth_value(const Context<ExecSpace>& context, const KthValueArguments& arguments);

template <class ExecSpace>
void run_kth_value_grad(const Context<ExecSpace>& context, const KthValueGradArguments& arguments);

/// `Result` is `out` or `out_grad`, and `X` is `x` or `x_grad`.
template <class X, class Result, class Index>
constexpr void check_quantile_ranks() {
  static_assert(rank_exceeds_by<X, Result>(-1, max_rank),
                "kograd::quantile: out or out_grad must have at most the axes of x and that of q");
  static_assert(rank_exceeds_by<Index, Result>(1, 1),
                "kograd::quantile: index must have the axes of out and one more, of extent 2");
}

template <class X, class Result, class Index>
constexpr void check_kth_value_ranks() {
  static_assert(rank_exceeds_by<X, Result>(0, max_rank),
                "kograd::kth_value: out or out_grad must have at most the rank of x");
  static_assert(rank_exceeds_by<Index, Result>(0, 0),
                "kograd::kth_value: index must have the rank of out");
}

/// `index` is `none` in the forms that do not return it.
template <bool SkipNan, class Space, class Input, class Output, class Index>
void enter_quantile(const char* op, const Space& space, const Input& x, const Quantiles& q,
                    const Output& out, const Index& index, const Axes& axes,
                    const QuantileOptions& options) {
  using X = typename InputParts<Input>::Data;
  using Out = typename OutputParts<Output>::Data;
  check_missing_types<SkipNan, Space, Input, Output>();
  QuantileChecks::check_forward<Space, X, Out, Index>();
  static_assert(holds_means<X, Out>(),
                "kograd::quantile: out must have the element type of x, or double for integers");
  check_quantile_ranks<X, Out, Index>();
  run_quantile(to_context(space),
               {op, SkipNan, impl::erase(InputParts<Input>::data(x)), q,
                impl::erase(OutputParts<Output>::data(out)), erase_unless_none(index), axes,
                options, InputParts<Input>::missing(x), OutputParts<Output>::count(out)});
}

template <class Space, class Index, class Count, class OutGrad, class XGrad>
void enter_quantile_grad(const char* op, const bool skip_nan, const Space& space,
                         const Quantiles& q, const Index& index, const Count& count,
                         const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes,
                         const QuantileOptions& options) {
  static_assert(Traits<Count>::type == DType::i64 || is_none<Count>,
                "kograd::quantile_grad: count must be a tensor of signed 64-bit integers, or none");
  static_assert(
      Traits<Count>::template is_accessible_from<Space>,
      "kograd::quantile_grad: count must be in memory that the execution space can access");
  static_assert(has_type<XGrad>(Traits<OutGrad>::type),
                "kograd::quantile_grad: out_grad and x_grad must have one element type");
  QuantileChecks::check_backward<Space, None, Index, OutGrad, XGrad>();
  check_quantile_ranks<XGrad, OutGrad, Index>();
  run_quantile_grad(to_context(space),
                    {op, skip_nan, q, impl::erase(index), erase_unless_none(count),
                     impl::erase(out_grad), erase_gradient(x_grad), axes, options});
}

template <class Space, class X, class Out, class Index>
void enter_kth_value(const char* op, const Space& space, const X& x, const std::int64_t k,
                     const Out& out, const Index& index, const Axes& axes) {
  KthValueChecks::check_forward<Space, X, Out, Index>();
  static_assert(!Traits<X>::is_tensor || has_type<Out>(Traits<X>::type),
                "kograd::kth_value: out must have the element type of x");
  check_kth_value_ranks<X, Out, Index>();
  run_kth_value(to_context(space),
                {op, impl::erase(x), k, impl::erase(out), erase_unless_none(index), axes});
}

template <class Space, class Index, class OutGrad, class XGrad>
void enter_kth_value_grad(const char* op, const Space& space, const Index& index,
                          const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes) {
  static_assert(has_type<XGrad>(Traits<OutGrad>::type),
                "kograd::kth_value_grad: out_grad and x_grad must have one element type");
  KthValueChecks::check_backward<Space, None, Index, OutGrad, XGrad>();
  check_kth_value_ranks<XGrad, OutGrad, Index>();
  run_kth_value_grad(to_context(space),
                     {op, impl::erase(index), impl::erase(out_grad), erase_gradient(x_grad), axes});
}

}  // namespace kograd::impl
