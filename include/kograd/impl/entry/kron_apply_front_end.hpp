/// \file
/// The compile-time checks of `kron_apply` and its gradient, and their way into the compiled
/// library.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/kron_apply_arguments.hpp>

#include <initializer_list>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronApplyArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KronApplyGradArguments& arguments);

constexpr bool is_blas_type(const DType type) {
  return component_of(type) == DType::f32 || component_of(type) == DType::f64;
}

/// What all tensors of a call have in common. `Result` is `out` or `out_grad`.
#define KOGRAD_REQUIRE_ALIKE(Space, Result, ...)                               \
  KOGRAD_REQUIRE((has_type<__VA_ARGS__>(Traits<Result>::type)),                \
                 "kograd::kron_apply: all tensors must have one element type") \
  KOGRAD_REQUIRE(                                                              \
      (are_accessible<Space, Result, __VA_ARGS__>),                            \
      "kograd::kron_apply: all tensors must be in memory that the execution space can access")

#define KOGRAD_REQUIRE_MATRIX(Space, Result, Matrix)                                  \
  KOGRAD_REQUIRE_ALIKE(Space, Result, Matrix)                                         \
  KOGRAD_REQUIRE(Traits<Matrix>::static_rank < 0 || Traits<Matrix>::static_rank == 2, \
                 "kograd::kron_apply: a factor and its gradient must have rank 2")

#define KOGRAD_REQUIRE_VECTORS(Space, Result, X, XGrad)                                     \
  KOGRAD_REQUIRE(is_blas_type(Traits<Result>::type),                                        \
                 "kograd::kron_apply: the elements must be float, double or complex")       \
  KOGRAD_REQUIRE_ALIKE(Space, Result, X, XGrad)                                             \
  KOGRAD_REQUIRE(                                                                           \
      is_compiled_type(Traits<Result>::type),                                               \
      "kograd::kron_apply: this element type is not in this build; add it to KOGRAD_TYPES") \
  KOGRAD_REQUIRE(Traits<Result>::static_rank != 0 && Traits<Result>::static_rank <= 2,      \
                 "kograd::kron_apply: the vectors must have rank 1 or 2")                   \
  KOGRAD_REQUIRE((may_have_one_rank<X, Result> && may_have_one_rank<XGrad, Result>),        \
                 "kograd::kron_apply: x, out and their gradients must have one rank")

/// An entry of `factors`. `Result` is void if the vectors have an error, to which it adds no other.
template <class Space, class Result>
struct FactorEntry {
  template <class Matrix>
  FactorEntry(const Matrix& matrix) : FactorEntry(KronFactor<Matrix>{matrix}) {}

  template <class Matrix>
  FactorEntry([[maybe_unused]] const KronFactor<Matrix>& factor) {
    if constexpr (!std::is_void_v<Result>) {
      KOGRAD_REQUIRE(is_tensor<Matrix>,
                     "kograd::kron_apply: a factor must be a View, DynRankView or "
                     "TensorRef" KOGRAD_TENSOR_HINT)
      KOGRAD_REQUIRE_MATRIX(Space, Result, Matrix) {
        erased = {impl::erase(factor.matrix), factor.transpose, factor.conjugate};
      }
    }
  }

  KronFactor<Tensor> erased;
};

/// An entry of `factor_grads`, likewise.
template <class Space, class Result>
struct FactorGradEntry {
  template <class Target>
  FactorGradEntry([[maybe_unused]] const Target& target) {
    if constexpr (!std::is_void_v<Result>) {
      KOGRAD_REQUIRE(is_gradient<Target>,
                     "kograd::kron_apply_grad: a gradient must be a tensor, add_to(tensor) or "
                     "none" KOGRAD_TENSOR_HINT)
      KOGRAD_REQUIRE(Traits<Target>::is_writable,
                     "kograd::kron_apply_grad: a gradient must hold non-const values")
      KOGRAD_REQUIRE_MATRIX(Space, Result, Target) { erased = erase_gradient(target); }
    }
  }

  template <class Target>
  FactorGradEntry(const std::optional<Target>& target)
      : erased(target ? FactorGradEntry(*target).erased : Gradient()) {}

  Gradient erased;
};

/// What braces, a container or `none` become. The entries of braces may differ in type.
template <class Entry>
struct EntryList {
  EntryList(None /*none*/) {}

  EntryList(const std::initializer_list<Entry> entries) { add(entries); }

  template <class Container, class = decltype(std::begin(std::declval<const Container&>()))>
  EntryList(const Container& entries) {
    add(entries);
  }

  std::vector<decltype(Entry::erased)> erased;

 private:
  template <class Container>
  void add(const Container& entries) {
    for (const auto& entry : entries) {
      erased.push_back(Entry(entry).erased);
    }
  }
};

/// Nested, so that a call deduces nothing from its lists.
template <class Space, class Result, class... Vectors>
struct KronLists {
  static constexpr bool vectors_are_alike =
      is_tensor<Result> && is_blas_type(Traits<Result>::type) &&
      has_type<Vectors...>(Traits<Result>::type) && are_accessible<Space, Result, Vectors...>;
  using Lead = std::conditional_t<vectors_are_alike, Result, void>;

  using Factors = EntryList<FactorEntry<Space, Lead>>;
  using FactorGrads = EntryList<FactorGradEntry<Space, Lead>>;
};

template <class Space, class X, class Out>
void enter_kron_apply(const Space& space, const std::vector<KronFactor<Tensor>>& factors,
                      const X& x, const Out& out, const KronApplyOptions& options) {
  KOGRAD_REQUIRE(is_tensor<X> && is_tensor<Out>,
                 "kograd::kron_apply: x and out must each be a View, DynRankView or "
                 "TensorRef" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(Traits<Out>::is_writable, "kograd::kron_apply: out must hold non-const values")
  KOGRAD_REQUIRE_VECTORS(Space, Out, X, None) {
    impl::run(to_context(space),
              KronApplyArguments{factors, impl::erase(x), impl::erase(out), options});
  }
}

template <class Space, class X, class OutGrad, class XGrad>
void enter_kron_apply_grad(const Space& space, const std::vector<KronFactor<Tensor>>& factors,
                           const X& x, const OutGrad& out_grad,
                           const std::vector<Gradient>& factor_grads, const XGrad& x_grad,
                           const KronApplyOptions& options) {
  KOGRAD_REQUIRE(is_tensor<X> || is_none<X>,
                 "kograd::kron_apply_grad: x must be a View, DynRankView, TensorRef or "
                 "none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(is_tensor<OutGrad>,
                 "kograd::kron_apply_grad: out_grad must be a View, DynRankView or "
                 "TensorRef" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(
      is_gradient<XGrad>,
      "kograd::kron_apply_grad: x_grad must be a tensor, add_to(tensor) or none" KOGRAD_TENSOR_HINT)
  KOGRAD_REQUIRE(Traits<XGrad>::is_writable,
                 "kograd::kron_apply_grad: x_grad must hold non-const values")
  KOGRAD_REQUIRE_VECTORS(Space, OutGrad, X, XGrad) {
    impl::run(to_context(space),
              KronApplyGradArguments{factors, erase_unless_none(x), impl::erase(out_grad),
                                     factor_grads, erase_gradient(x_grad), options});
  }
}

#undef KOGRAD_REQUIRE_ALIKE
#undef KOGRAD_REQUIRE_MATRIX
#undef KOGRAD_REQUIRE_VECTORS

}  // namespace kograd::impl
