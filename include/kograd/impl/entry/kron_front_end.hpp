/// \file
/// The compile-time checks of the Kronecker operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/kron_arguments.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronGradArguments& arguments);

/// Whether `Result` has the greater of the ranks of `X` and `Y`, or a rank is not yet known.
template <class Result, class X, class Y>
constexpr bool may_have_greater_rank() {
  const int x_rank = Traits<X>::static_rank;
  const int y_rank = Traits<Y>::static_rank;
  const int rank = Traits<Result>::static_rank;
  return x_rank < 0 || y_rank < 0 || rank < 0 || rank == (x_rank < y_rank ? y_rank : x_rank);
}

/// What the forward and backward passes both demand. `Result` is `out` or `out_grad`.
#define KOGRAD_REQUIRE_KRON(Space, Result, X, Y, XGrad, YGrad)                                    \
  KOGRAD_REQUIRE(is_ordered(Traits<Result>::type) || is_complex(Traits<Result>::type),            \
                 "kograd::kron: the elements must be float16, bfloat16, float, double, complex, " \
                 "signed integers, or unsigned integers of 8 or 16 bits")                         \
  KOGRAD_REQUIRE((has_type<X, Y, XGrad, YGrad>(Traits<Result>::type)),                            \
                 "kograd::kron: all tensors must have one element type")                          \
  KOGRAD_REQUIRE(is_compiled_type(Traits<Result>::type),                                          \
                 "kograd::kron: this element type is not in this build; add it to KOGRAD_TYPES")  \
  KOGRAD_REQUIRE(                                                                                 \
      (are_accessible<Space, Result, X, Y, XGrad, YGrad>),                                        \
      "kograd::kron: all tensors must be in memory that the execution space can access")          \
  KOGRAD_REQUIRE((may_have_greater_rank<Result, X, Y>()),                                         \
                 "kograd::kron: out or out_grad must have the greater of the ranks of x and y")

template <class Space, class X, class Y, class Out>
void enter_kron(const Space& space, const X& x, const Y& y, const Out& out) {
  KOGRAD_REQUIRE(
      is_tensor<X> && is_tensor<Y> && is_tensor<Out>,
      "kograd::kron: x, y and out must each be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(Traits<Out>::is_writable, "kograd::kron: out must hold non-const values")
  KOGRAD_REQUIRE_KRON(Space, Out, X, Y, None, None) {
    impl::run(to_context(space), KronArguments{impl::erase(x), impl::erase(y), impl::erase(out)});
  }
}

template <class Factor, class FactorGrad, class OtherGrad>
inline constexpr bool is_given_if_needed =
    !is_none<Factor> || (is_none<OtherGrad> && !is_none<FactorGrad>);

template <class Space, class X, class Y, class OutGrad, class XGrad, class YGrad>
void enter_kron_grad(const Space& space, const X& x, const Y& y, const OutGrad& out_grad,
                     const XGrad& x_grad, const YGrad& y_grad) {
  KOGRAD_REQUIRE(
      is_tensor<OutGrad>,
      "kograd::kron_grad: out_grad must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE((is_tensor<X> || is_none<X>)&&(is_tensor<Y> || is_none<Y>),
                 "kograd::kron_grad: x and y must each be a View, DynRankView, TensorRef or "
                 "none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(
      is_gradient<XGrad> && is_gradient<YGrad>,
      "kograd::kron_grad: a gradient must be a tensor, add_to(tensor) or none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE((is_given_if_needed<X, XGrad, YGrad> && is_given_if_needed<Y, YGrad, XGrad>),
                 "kograd::kron_grad: a factor may be none only if just its own gradient is wanted")
  KOGRAD_REQUIRE(Traits<XGrad>::is_writable && Traits<YGrad>::is_writable,
                 "kograd::kron_grad: a gradient must hold non-const values")
  KOGRAD_REQUIRE((may_have_one_rank<X, XGrad> && may_have_one_rank<Y, YGrad>),
                 "kograd::kron_grad: a gradient must have the rank of its factor")
  KOGRAD_REQUIRE_KRON(Space, OutGrad, X, Y, XGrad, YGrad) {
    impl::run(to_context(space),
              KronGradArguments{erase_unless_none(x), erase_unless_none(y), impl::erase(out_grad),
                                erase_gradient(x_grad), erase_gradient(y_grad)});
  }
}

#undef KOGRAD_REQUIRE_KRON

}  // namespace kograd::impl
