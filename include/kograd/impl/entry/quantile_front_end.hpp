/// \file
/// The compile-time checks of the quantile and kth_value operators, and their way into the compiled
/// library.
#pragma once

#include <kograd/impl/entry/missing_front_end.hpp>
#include <kograd/impl/entry/quantile_arguments.hpp>
#include <kograd/impl/entry/select_checks.hpp>

#include <cstdint>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileGradArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueGradArguments& arguments);

/// `Result` is `out` or `out_grad`, and `X` is `x` or `x_grad`.
#define KOGRAD_REQUIRE_QUANTILE_RANKS(X, Result, Index)                                  \
  KOGRAD_REQUIRE(                                                                        \
      (rank_exceeds_by<X, Result>(-1, max_rank)),                                        \
      "kograd::quantile: out or out_grad must have at most the axes of x and that of q") \
  KOGRAD_REQUIRE((rank_exceeds_by<Index, Result>(1, 1)),                                 \
                 "kograd::quantile: index must have the axes of out and one more, of extent 2")

#define KOGRAD_REQUIRE_KTH_VALUE_RANKS(X, Result, Index)                               \
  KOGRAD_REQUIRE((rank_exceeds_by<X, Result>(0, max_rank)),                            \
                 "kograd::kth_value: out or out_grad must have at most the rank of x") \
  KOGRAD_REQUIRE((may_have_one_rank<Index, Result>),                                   \
                 "kograd::kth_value: index must have the rank of out")

/// `index` is `none` in the forms that do not return it.
template <bool SkipNan, class Space, class Input, class Output, class Index>
void enter_quantile(const char* op, const Space& space, const Input& x, const Quantiles& q,
                    const Output& out, const Index& index, const Axes& axes,
                    const QuantileOptions& options) {
  using Given = InputParts<Input>;
  using Wanted = OutputParts<Output>;
  using X = typename Given::Data;
  using Out = typename Wanted::Data;
  KOGRAD_REQUIRE_MISSING_DATA(SkipNan, Space, Given, Wanted)
  KOGRAD_REQUIRE_SELECTION("kograd::quantile", Space, X, Out, Index)
  KOGRAD_REQUIRE((holds_means<X, Out>),
                 "kograd::quantile: out must have the element type of x, or double for integers")
  KOGRAD_REQUIRE_QUANTILE_RANKS(X, Out, Index) {
    run(to_context(space),
        QuantileArguments{op, SkipNan, impl::erase(Given::data(x)), q,
                          impl::erase(Wanted::data(out)), erase_unless_none(index), axes, options,
                          Given::missing(x), Wanted::count(out)});
  }
}

template <class Space, class Index, class Count, class OutGrad, class XGrad>
void enter_quantile_grad(const char* op, const bool skip_nan, const Space& space,
                         const Quantiles& q, const Index& index, const Count& count,
                         const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes,
                         const QuantileOptions& options) {
  KOGRAD_REQUIRE(is_tensor_of<Count>(DType::i64) || is_none<Count>,
                 "kograd::quantile_grad: count must be a tensor of signed 64-bit integers, or "
                 "none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(
      (are_accessible<Space, Count>),
      "kograd::quantile_grad: count must be in memory that the execution space can access")
  KOGRAD_REQUIRE_SELECTION_GRAD("kograd::quantile", Space, None, Index, OutGrad, XGrad)
  KOGRAD_REQUIRE(has_type<XGrad>(Traits<OutGrad>::type),
                 "kograd::quantile_grad: out_grad and x_grad must have one element type")
  KOGRAD_REQUIRE_QUANTILE_RANKS(XGrad, OutGrad, Index) {
    run(to_context(space),
        QuantileGradArguments{op, skip_nan, q, impl::erase(index), erase_unless_none(count),
                              impl::erase(out_grad), erase_gradient(x_grad), axes, options});
  }
}

template <class Space, class X, class Out, class Index>
void enter_kth_value(const char* op, const Space& space, const X& x, const std::int64_t k,
                     const Out& out, const Index& index, const Axes& axes) {
  KOGRAD_REQUIRE_SELECTION("kograd::kth_value", Space, X, Out, Index)
  KOGRAD_REQUIRE(has_type<Out>(Traits<X>::type),
                 "kograd::kth_value: out must have the element type of x")
  KOGRAD_REQUIRE_KTH_VALUE_RANKS(X, Out, Index) {
    run(to_context(space),
        KthValueArguments{op, impl::erase(x), k, impl::erase(out), erase_unless_none(index), axes});
  }
}

template <class Space, class Index, class OutGrad, class XGrad>
void enter_kth_value_grad(const char* op, const Space& space, const Index& index,
                          const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes) {
  KOGRAD_REQUIRE_SELECTION_GRAD("kograd::kth_value", Space, None, Index, OutGrad, XGrad)
  KOGRAD_REQUIRE(has_type<XGrad>(Traits<OutGrad>::type),
                 "kograd::kth_value_grad: out_grad and x_grad must have one element type")
  KOGRAD_REQUIRE_KTH_VALUE_RANKS(XGrad, OutGrad, Index) {
    run(to_context(space), KthValueGradArguments{op, impl::erase(index), impl::erase(out_grad),
                                                 erase_gradient(x_grad), axes});
  }
}

#undef KOGRAD_REQUIRE_QUANTILE_RANKS
#undef KOGRAD_REQUIRE_KTH_VALUE_RANKS

}  // namespace kograd::impl
