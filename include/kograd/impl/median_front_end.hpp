/// \file
/// The compile-time checks of the median operators, and their way into the compiled library.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/median_arguments.hpp>

namespace kograd::impl {

template <class ExecSpace>
void run_median(const Context<ExecSpace>& context, const MedianArguments& arguments);

template <class ExecSpace>
void run_median_grad(const Context<ExecSpace>& context, const MedianGradArguments& arguments);

/// What the forward and backward passes both demand. `Result` is `out` or `out_grad`.
template <class Space, class X, class Result, class Index>
constexpr void check_median_types() {
  using Data = Traits<std::conditional_t<is_none<X>, Result, X>>;
  static_assert(!is_complex(Data::type), "kograd::median: complex numbers have no order");
  static_assert(Data::type != DType::boolean,
                "kograd::median: the elements must be numbers, not bool");
  static_assert(!Data::is_tensor || Data::type != DType::unsupported,
                "kograd::median: the elements must be float16, bfloat16, float, double, signed "
                "integers, or unsigned integers of 8 or 16 bits");
  static_assert(!is_ordered(Data::type) || is_compiled_type(Data::type),
                "kograd::median: this element type is not in this build; add it to KOGRAD_TYPES");
  static_assert(has_type<Index>(DType::i64),
                "kograd::median: index must hold signed 64-bit integers");
  static_assert(Traits<X>::template is_accessible_from<Space>,
                "kograd::median: x must be in memory that the execution space can access");
  static_assert(Traits<Result>::template is_accessible_from<Space>,
                "kograd::median: out or out_grad must be in memory that the execution space can "
                "access");
  static_assert(Traits<Index>::template is_accessible_from<Space>,
                "kograd::median: index must be in memory that the execution space can access");

  constexpr int x_rank = Traits<X>::static_rank;
  constexpr int result_rank = Traits<Result>::static_rank;
  constexpr int index_rank = Traits<Index>::static_rank;
  static_assert(x_rank < 0 || result_rank <= x_rank,
                "kograd::median: out or out_grad must have at most the rank of x");
  static_assert(index_rank < 0 || result_rank < 0 || index_rank == result_rank + 1,
                "kograd::median: index must have the axes of out and one more, of extent 2");
}

/// `index` is `none` in the forms that do not return it.
template <class Space, class X, class Out, class Index>
void enter_median(const char* op, const bool skip_nan, const Space& space, const X& x,
                  const Out& out, const Index& index, const Axes& axes,
                  const MedianOptions& options) {
  static_assert(Traits<X>::is_tensor, "kograd::median: x must be a View, DynRankView or TensorRef");
  static_assert(Traits<Out>::is_tensor,
                "kograd::median: out must be a View, DynRankView or TensorRef");
  static_assert(Traits<Index>::is_tensor || is_none<Index>,
                "kograd::median: index must be a View, DynRankView or TensorRef");
  static_assert(Traits<Out>::is_writable, "kograd::median: out must hold non-const values");
  static_assert(Traits<Index>::is_writable, "kograd::median: index must hold non-const values");
  static_assert(!Traits<X>::is_tensor || has_type<Out>(Traits<X>::type) ||
                    (!is_floating(Traits<X>::type) && has_type<Out>(DType::f64)),
                "kograd::median: out must have the element type of x, or double for integers");
  check_median_types<Space, X, Out, Index>();
  run_median(to_context(space), {op, skip_nan, impl::erase(x), impl::erase(out),
                                 erase_unless_none(index), axes, options});
}

template <class Space, class X, class Index, class OutGrad, class XGrad>
void enter_median_grad(const char* op, const Space& space, const X& x, const Index& index,
                       const OutGrad& out_grad, const XGrad& x_grad, const Axes& axes,
                       const MedianOptions& options) {
  static_assert(Traits<X>::is_tensor || is_none<X>,
                "kograd::median_grad: x must be a View, DynRankView, TensorRef or none");
  static_assert(Traits<Index>::is_tensor,
                "kograd::median_grad: index must be a View, DynRankView or TensorRef");
  static_assert(Traits<OutGrad>::is_tensor,
                "kograd::median_grad: out_grad must be a View, DynRankView or TensorRef");
  static_assert(Traits<XGrad>::is_tensor || is_none<XGrad>,
                "kograd::median_grad: x_grad must be a tensor, add_to(tensor) or none");
  static_assert(Traits<XGrad>::is_writable,
                "kograd::median_grad: x_grad must hold non-const values");
  static_assert(
      Traits<XGrad>::template is_accessible_from<Space>,
      "kograd::median_grad: x_grad must be in memory that the execution space can access");
  static_assert(has_type<X>(Traits<OutGrad>::type) && has_type<XGrad>(Traits<OutGrad>::type),
                "kograd::median_grad: x, out_grad and x_grad must have one element type");
  static_assert(Traits<X>::static_rank < 0 || Traits<XGrad>::static_rank < 0 ||
                    Traits<X>::static_rank == Traits<XGrad>::static_rank,
                "kograd::median_grad: x_grad must have the rank of x");
  check_median_types<Space, X, OutGrad, Index>();
  run_median_grad(to_context(space),
                  {op, erase_unless_none(x), impl::erase(index), impl::erase(out_grad),
                   erase_gradient(x_grad), axes, options});
}

}  // namespace kograd::impl
