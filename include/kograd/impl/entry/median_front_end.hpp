/// \file
/// The compile-time checks of the median operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/entry/median_arguments.hpp>
#include <kograd/impl/entry/missing_front_end.hpp>
#include <kograd/impl/entry/select_checks.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianGradArguments& arguments);

/// `Result` is `out` or `out_grad`.
#define KOGRAD_REQUIRE_MEDIAN_RANKS(X, Result, Index)                               \
  KOGRAD_REQUIRE((rank_exceeds_by<X, Result>(0, max_rank)),                         \
                 "kograd::median: out or out_grad must have at most the rank of x") \
  KOGRAD_REQUIRE((rank_exceeds_by<Index, Result>(1, 1)),                            \
                 "kograd::median: index must have the axes of out and one more, of extent 2")

/// `index` is `none` in the forms that do not return it.
template <bool SkipNan, class Space, class Input, class Output, class Index>
void enter_median(const char* op, const Space& space, const Input& x, const Output& out,
                  const Index& index, const Axes& axes, const MedianOptions& options) {
  using Given = InputParts<Input>;
  using Wanted = OutputParts<Output>;
  using X = typename Given::Data;
  using Out = typename Wanted::Data;
  KOGRAD_REQUIRE_MISSING_DATA(SkipNan, Space, Given, Wanted)
  KOGRAD_REQUIRE_SELECTION("kograd::median", Space, X, Out, Index)
  KOGRAD_REQUIRE((holds_means<X, Out>),
                 "kograd::median: out must have the element type of x, or double for integers")
  KOGRAD_REQUIRE_MEDIAN_RANKS(X, Out, Index) {
    run(to_context(space), MedianArguments{op, SkipNan, impl::erase(Given::data(x)),
                                           impl::erase(Wanted::data(out)), erase_unless_none(index),
                                           axes, options, Given::missing(x), Wanted::count(out)});
  }
}

template <bool SkipNan, class Space, class Input, class Index, class OutGrad, class XGrad>
void enter_median_grad(const char* op, const Space& space, const Input& x, const Index& index,
                       const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes,
                       const MedianOptions& options) {
  using Given = InputParts<Input>;
  using X = typename Given::Data;
  KOGRAD_REQUIRE_MISSING_DATA(SkipNan, Space, Given, OutputParts<None>)
  KOGRAD_REQUIRE(
      is_tensor<X> || is_none<Input>,
      "kograd::median_grad: x must be a View, DynRankView, TensorRef or none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE_SELECTION_GRAD("kograd::median", Space, X, Index, OutGrad, XGrad)
  KOGRAD_REQUIRE(has_type<X>(Traits<OutGrad>::type) && has_type<XGrad>(Traits<OutGrad>::type),
                 "kograd::median_grad: x, out_grad and x_grad must have one element type")
  KOGRAD_REQUIRE((may_have_one_rank<X, XGrad>),
                 "kograd::median_grad: x_grad must have the rank of x")
  KOGRAD_REQUIRE_MEDIAN_RANKS(X, OutGrad, Index) {
    run(to_context(space),
        MedianGradArguments{op, erase_unless_none(Given::data(x)), impl::erase(index),
                            impl::erase(out_grad), erase_gradient(x_grad), axes, options,
                            Given::missing(x)});
  }
}

#undef KOGRAD_REQUIRE_MEDIAN_RANKS

}  // namespace kograd::impl
