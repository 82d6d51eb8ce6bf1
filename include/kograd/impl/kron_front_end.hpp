/// \file
/// The compile-time checks of the Kronecker operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/kron_arguments.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run_kron(const Context<ExecSpace>& context, const KronArguments& arguments);

template <class ExecSpace>
void run_kron_grad(const Context<ExecSpace>& context, const KronGradArguments& arguments);

/// What the forward and backward passes both demand. `Result` is `out` or `out_grad`.
template <class Space, class Result, class X, class Y, class... Gradients>
constexpr void check_kron_types() {
  constexpr DType type = Traits<Result>::type;
  constexpr bool is_number = is_ordered(type) || is_complex(type);
  static_assert(!Traits<Result>::is_tensor || is_number,
                "kograd::kron: the elements must be float16, bfloat16, float, double, complex, "
                "signed integers, or unsigned integers of 8 or 16 bits");
  static_assert(!is_number || is_compiled_type(type),
                "kograd::kron: this element type is not in this build; add it to KOGRAD_TYPES");
  static_assert(
      !is_number || (has_type<X>(type) && has_type<Y>(type) && (has_type<Gradients>(type) && ...)),
      "kograd::kron: all tensors must have one element type");
  static_assert(Traits<Result>::template is_accessible_from<Space> &&
                    Traits<X>::template is_accessible_from<Space> &&
                    Traits<Y>::template is_accessible_from<Space> &&
                    (Traits<Gradients>::template is_accessible_from<Space> && ...),
                "kograd::kron: all tensors must be in memory that the execution space can access");

  constexpr int x_rank = Traits<X>::static_rank;
  constexpr int y_rank = Traits<Y>::static_rank;
  constexpr int rank = Traits<Result>::static_rank;
  static_assert(x_rank < 0 || y_rank < 0 || rank < 0 || rank == (x_rank < y_rank ? y_rank : x_rank),
                "kograd::kron: out or out_grad must have the greater of the ranks of x and y");
}

template <class Factor, class FactorGrad, class OtherGrad>
constexpr void check_kron_factor() {
  static_assert(Traits<Factor>::is_tensor || is_none<Factor>,
                "kograd::kron_grad: x and y must each be a View, DynRankView, TensorRef or none");
  static_assert(!is_none<Factor> || (is_none<OtherGrad> && !is_none<FactorGrad>),
                "kograd::kron_grad: a factor may be none only if just its own gradient is wanted");
  static_assert(Traits<FactorGrad>::is_tensor || is_none<FactorGrad>,
                "kograd::kron_grad: a gradient must be a tensor, add_to(tensor) or none");
  static_assert(Traits<FactorGrad>::is_writable,
                "kograd::kron_grad: a gradient must hold non-const values");
  static_assert(Traits<Factor>::static_rank < 0 || Traits<FactorGrad>::static_rank < 0 ||
                    Traits<Factor>::static_rank == Traits<FactorGrad>::static_rank,
                "kograd::kron_grad: a gradient must have the rank of its factor");
}

template <class Space, class X, class Y, class Out>
void enter_kron(const Space& space, const X& x, const Y& y, const Out& out) {
  static_assert(Traits<X>::is_tensor && Traits<Y>::is_tensor && Traits<Out>::is_tensor,
                "kograd::kron: x, y and out must each be a View, DynRankView or TensorRef");
  static_assert(Traits<Out>::is_writable, "kograd::kron: out must hold non-const values");
  check_kron_types<Space, Out, X, Y>();
  run_kron(to_context(space), {impl::erase(x), impl::erase(y), impl::erase(out)});
}

template <class Space, class X, class Y, class OutGrad, class XGrad, class YGrad>
void enter_kron_grad(const Space& space, const X& x, const Y& y, const OutGrad& out_grad,
                     const XGrad& x_grad, const YGrad& y_grad) {
  static_assert(Traits<OutGrad>::is_tensor,
                "kograd::kron_grad: out_grad must be a View, DynRankView or TensorRef");
  check_kron_factor<X, XGrad, YGrad>();
  check_kron_factor<Y, YGrad, XGrad>();
  check_kron_types<Space, OutGrad, X, Y, XGrad, YGrad>();
  run_kron_grad(to_context(space),
                {erase_unless_none(x), erase_unless_none(y), impl::erase(out_grad),
                 erase_gradient(x_grad), erase_gradient(y_grad)});
}

}  // namespace kograd::impl
