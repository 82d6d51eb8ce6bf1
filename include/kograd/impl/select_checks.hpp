/// \file
/// The compile-time checks that median, quantile and kth_value share.
#pragma once

#include <kograd/impl/front_end.hpp>

#include <type_traits>

namespace kograd::impl {

// A macro, as the message of a static_assert is a literal, and each should name its operator.
#define KOGRAD_SELECT_CHECKS(op)                                                                 \
  /* What both passes demand. `Result` is `out` or `out_grad`. */                                \
  template <class Space, class X, class Result, class Index>                                     \
  static constexpr void check_types() {                                                          \
    using Data = Traits<std::conditional_t<is_none<X>, Result, X>>;                              \
    static_assert(!is_complex(Data::type), op ": complex numbers have no order");                \
    static_assert(Data::type != DType::boolean, op ": the elements must be numbers, not bool");  \
    static_assert(!Data::is_tensor || Data::type != DType::unsupported, op                       \
                  ": the elements must be float16, bfloat16, float, double, signed "             \
                  "integers, or unsigned integers of 8 or 16 bits");                             \
    static_assert(!is_ordered(Data::type) || is_compiled_type(Data::type),                       \
                  op ": this element type is not in this build; add it to KOGRAD_TYPES");        \
    static_assert(has_type<Index>(DType::i64), op ": index must hold signed 64-bit integers");   \
    static_assert(Traits<X>::template is_accessible_from<Space>,                                 \
                  op ": x must be in memory that the execution space can access");               \
    static_assert(Traits<Result>::template is_accessible_from<Space>,                            \
                  op ": out or out_grad must be in memory that the execution space can access"); \
    static_assert(Traits<Index>::template is_accessible_from<Space>,                             \
                  op ": index must be in memory that the execution space can access");           \
  }                                                                                              \
                                                                                                 \
  /* `Index` is None in the forms that do not return it. */                                      \
  template <class Space, class X, class Out, class Index>                                        \
  static constexpr void check_forward() {                                                        \
    static_assert(Traits<X>::is_tensor, op ": x must be a View, DynRankView or TensorRef");      \
    static_assert(Traits<Out>::is_tensor, op ": out must be a View, DynRankView or TensorRef");  \
    static_assert(Traits<Index>::is_tensor || is_none<Index>,                                    \
                  op ": index must be a View, DynRankView or TensorRef");                        \
    static_assert(Traits<Out>::is_writable, op ": out must hold non-const values");              \
    static_assert(Traits<Index>::is_writable, op ": index must hold non-const values");          \
    check_types<Space, X, Out, Index>();                                                         \
  }                                                                                              \
                                                                                                 \
  template <class Space, class X, class Index, class OutGrad, class XGrad>                       \
  static constexpr void check_backward() {                                                       \
    static_assert(Traits<Index>::is_tensor,                                                      \
                  op "_grad: index must be a View, DynRankView or TensorRef");                   \
    static_assert(Traits<OutGrad>::is_tensor,                                                    \
                  op "_grad: out_grad must be a View, DynRankView or TensorRef");                \
    static_assert(Traits<XGrad>::is_tensor || is_none<XGrad>,                                    \
                  op "_grad: x_grad must be a tensor, add_to(tensor) or none");                  \
    static_assert(Traits<XGrad>::is_writable, op "_grad: x_grad must hold non-const values");    \
    static_assert(Traits<XGrad>::template is_accessible_from<Space>,                             \
                  op "_grad: x_grad must be in memory that the execution space can access");     \
    check_types<Space, X, OutGrad, Index>();                                                     \
  }

struct MedianChecks {
  KOGRAD_SELECT_CHECKS("kograd::median")
};

struct QuantileChecks {
  KOGRAD_SELECT_CHECKS("kograd::quantile")
};

struct KthValueChecks {
  KOGRAD_SELECT_CHECKS("kograd::kth_value")
};

#undef KOGRAD_SELECT_CHECKS

/// Whether `Out` can hold a value that lies between two elements of `X`.
template <class X, class Out>
constexpr bool holds_means() {
  return !Traits<X>::is_tensor || has_type<Out>(Traits<X>::type) ||
         (!is_floating(Traits<X>::type) && has_type<Out>(DType::f64));
}

/// Whether `A` has from `least` to `most` axes more than `B`, or a rank is not yet known.
template <class A, class B>
constexpr bool rank_exceeds_by(const int least, const int most) {
  const int a = Traits<A>::static_rank;
  const int b = Traits<B>::static_rank;
  return a < 0 || b < 0 || (least <= a - b && a - b <= most);
}

}  // namespace kograd::impl
