/// \file
/// The compile-time checks of the median operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/median_arguments.hpp>
#include <kograd/impl/missing_front_end.hpp>
#include <kograd/impl/select_checks.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run_median(const Context<ExecSpace>& context, const MedianArguments& arguments);

template <class ExecSpace>
void run_median_grad(const Context<ExecSpace>& context, const MedianGradArguments& arguments);

/// `Result` is `out` or `out_grad`.
template <class X, class Result, class Index>
constexpr void check_median_ranks() {
  static_assert(rank_exceeds_by<X, Result>(0, max_rank),
                "kograd::median: out or out_grad must have at most the rank of x");
  static_assert(rank_exceeds_by<Index, Result>(1, 1),
                "kograd::median: index must have the axes of out and one more, of extent 2");
}

/// `index` is `none` in the forms that do not return it.
template <bool SkipNan, class Space, class Input, class Output, class Index>
void enter_median(const char* op, const Space& space, const Input& x, const Output& out,
                  const Index& index, const Axes& axes, const MedianOptions& options) {
  using X = typename InputParts<Input>::Data;
  using Out = typename OutputParts<Output>::Data;
  check_missing_types<SkipNan, Space, Input, Output>();
  MedianChecks::check_forward<Space, X, Out, Index>();
  static_assert(holds_means<X, Out>(),
                "kograd::median: out must have the element type of x, or double for integers");
  check_median_ranks<X, Out, Index>();
  run_median(to_context(space),
             {op, SkipNan, impl::erase(InputParts<Input>::data(x)),
              impl::erase(OutputParts<Output>::data(out)), erase_unless_none(index), axes, options,
              InputParts<Input>::missing(x), OutputParts<Output>::count(out)});
}

template <bool SkipNan, class Space, class Input, class Index, class OutGrad, class XGrad>
void enter_median_grad(const char* op, const Space& space, const Input& x, const Index& index,
                       const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes,
                       const MedianOptions& options) {
  using X = typename InputParts<Input>::Data;
  check_missing_types<SkipNan, Space, Input, None>();
  static_assert(Traits<X>::is_tensor || is_none<Input>,
                "kograd::median_grad: x must be a View, DynRankView, TensorRef or none");
  static_assert(has_type<X>(Traits<OutGrad>::type) && has_type<XGrad>(Traits<OutGrad>::type),
                "kograd::median_grad: x, out_grad and x_grad must have one element type");
  static_assert(rank_exceeds_by<X, XGrad>(0, 0),
                "kograd::median_grad: x_grad must have the rank of x");
  MedianChecks::check_backward<Space, X, Index, OutGrad, XGrad>();
  check_median_ranks<X, OutGrad, Index>();
  run_median_grad(
      to_context(space),
      {op, erase_unless_none(InputParts<Input>::data(x)), impl::erase(index), impl::erase(out_grad),
       erase_gradient(x_grad), axes, options, InputParts<Input>::missing(x)});
}

}  // namespace kograd::impl
