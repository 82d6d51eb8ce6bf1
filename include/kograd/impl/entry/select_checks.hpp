/// \file
/// The compile-time checks that median, quantile and kth_value share.
#pragma once

#include <kograd/impl/entry/front_end.hpp>

// These are macros, as the message of a static_assert is a literal, and each names its operator.
// Like KOGRAD_REQUIRE, each guards the statement that follows it.

/// What both passes demand. `Result` is `out` or `out_grad`, and `Lead` gives the element type.
#define KOGRAD_REQUIRE_SELECTABLE(op, Space, Lead, X, Result, Index)                           \
  KOGRAD_REQUIRE(!is_complex(Traits<Lead>::type), op ": complex numbers have no order")        \
  KOGRAD_REQUIRE(Traits<Lead>::type != DType::boolean,                                         \
                 op ": the elements must be numbers, not bool")                                \
  KOGRAD_REQUIRE(is_ordered(Traits<Lead>::type), op                                            \
                 ": the elements must be float16, bfloat16, float, double, signed "            \
                 "integers, or unsigned integers of 8 or 16 bits")                             \
  KOGRAD_REQUIRE(is_compiled_type(Traits<Lead>::type),                                         \
                 op ": this element type is not in this build; add it to KOGRAD_TYPES")        \
  KOGRAD_REQUIRE(has_type<Index>(DType::i64), op ": index must hold signed 64-bit integers")   \
  KOGRAD_REQUIRE((are_accessible<Space, X>),                                                   \
                 op ": x must be in memory that the execution space can access")               \
  KOGRAD_REQUIRE((are_accessible<Space, Result>),                                              \
                 op ": out or out_grad must be in memory that the execution space can access") \
  KOGRAD_REQUIRE((are_accessible<Space, Index>),                                               \
                 op ": index must be in memory that the execution space can access")

/// `Index` is None in the forms that do not return it.
#define KOGRAD_REQUIRE_SELECTION(op, Space, X, Out, Index)                                 \
  KOGRAD_REQUIRE(is_tensor<X>,                                                             \
                 op ": x must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)     \
  KOGRAD_REQUIRE(is_tensor<Out>,                                                           \
                 op ": out must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)   \
  KOGRAD_REQUIRE(is_tensor<Index> || is_none<Index>,                                       \
                 op ": index must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT) \
  KOGRAD_REQUIRE(Traits<Out>::is_writable, op ": out must hold non-const values")          \
  KOGRAD_REQUIRE(Traits<Index>::is_writable, op ": index must hold non-const values")      \
  KOGRAD_REQUIRE_SELECTABLE(op, Space, X, X, Out, Index)

/// `X` is None if the gradient does not read it.
#define KOGRAD_REQUIRE_SELECTION_GRAD(op, Space, X, Index, OutGrad, XGrad)                         \
  KOGRAD_REQUIRE(is_tensor<Index>,                                                                 \
                 op "_grad: index must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT)    \
  KOGRAD_REQUIRE(is_tensor<OutGrad>,                                                               \
                 op "_grad: out_grad must be a View, DynRankView or TensorRef" KOGRAD_TENSOR_HINT) \
  KOGRAD_REQUIRE(is_gradient<XGrad>,                                                               \
                 op "_grad: x_grad must be a tensor, add_to(tensor) or none" KOGRAD_TENSOR_HINT)   \
  KOGRAD_REQUIRE(Traits<XGrad>::is_writable, op "_grad: x_grad must hold non-const values")        \
  KOGRAD_REQUIRE((are_accessible<Space, XGrad>),                                                   \
                 op "_grad: x_grad must be in memory that the execution space can access")         \
  KOGRAD_REQUIRE_SELECTABLE(op, Space, OutGrad, X, OutGrad, Index)

namespace kograd::impl {

/// Whether `Out` can hold a value that lies between two elements of `X`.
template <class X, class Out>
inline constexpr bool holds_means = has_type<Out>(Traits<X>::type) ||
                                    (!is_floating(Traits<X>::type) && has_type<Out>(DType::f64));

}  // namespace kograd::impl
