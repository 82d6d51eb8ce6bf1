/// \file
/// The compile-time checks of `kron_apply` and its gradient, and their way into the compiled
/// library.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/kron_apply_arguments.hpp>

#include <initializer_list>
#include <iterator>
#include <optional>
#include <vector>

namespace kograd::impl {

template <class ExecSpace>
void run_kron_apply(const Context<ExecSpace>& context, const KronApplyArguments& arguments);

template <class ExecSpace>
void run_kron_apply_grad(const Context<ExecSpace>& context,
                         const KronApplyGradArguments& arguments);

/// What all tensors of a call have in common. `Result` is `out` or `out_grad`.
template <class Space, class Result, class Argument>
constexpr void check_kron_apply_tensor() {
  static_assert(!Traits<Result>::is_tensor || has_type<Argument>(Traits<Result>::type),
                "kograd::kron_apply: all tensors must have one element type");
  static_assert(
      Traits<Argument>::template is_accessible_from<Space>,
      "kograd::kron_apply: all tensors must be in memory that the execution space can access");
}

template <class Space, class Result, class Matrix>
constexpr void check_kron_apply_matrix() {
  check_kron_apply_tensor<Space, Result, Matrix>();
  static_assert(Traits<Matrix>::static_rank < 0 || Traits<Matrix>::static_rank == 2,
                "kograd::kron_apply: a factor and its gradient must have rank 2");
}

template <class Space, class Result, class... Vectors>
constexpr void check_kron_apply_vectors() {
  constexpr DType type = Traits<Result>::type;
  constexpr bool is_number = component_of(type) == DType::f32 || component_of(type) == DType::f64;
  static_assert(!Traits<Result>::is_tensor || is_number,
                "kograd::kron_apply: the elements must be float, double or complex");
  static_assert(
      !is_number || is_compiled_type(type),
      "kograd::kron_apply: this element type is not in this build; add it to KOGRAD_TYPES");
  check_kron_apply_tensor<Space, Result, Result>();
  (check_kron_apply_tensor<Space, Result, Vectors>(), ...);

  constexpr int rank = Traits<Result>::static_rank;
  static_assert(rank != 0 && rank <= 2, "kograd::kron_apply: the vectors must have rank 1 or 2");
  static_assert(
      rank < 0 ||
          ((Traits<Vectors>::static_rank < 0 || Traits<Vectors>::static_rank == rank) && ...),
      "kograd::kron_apply: x, out and their gradients must have one rank");
}

/// An entry of `factors`.
template <class Space, class Result>
struct FactorEntry {
  template <class Matrix>
  FactorEntry(const Matrix& matrix) : FactorEntry(KronFactor<Matrix>{matrix}) {}

  template <class Matrix>
  FactorEntry(const KronFactor<Matrix>& factor) {
    static_assert(Traits<Matrix>::is_tensor,
                  "kograd::kron_apply: a factor must be a View, DynRankView or TensorRef");
    check_kron_apply_matrix<Space, Result, Matrix>();
    erased = {impl::erase(factor.matrix), factor.transpose, factor.conjugate};
  }

  KronFactor<Tensor> erased;
};

/// An entry of `factor_grads`.
template <class Space, class Result>
struct FactorGradEntry {
  template <class Target>
  FactorGradEntry(const Target& target) : erased(erase_gradient(target)) {
    static_assert(Traits<Target>::is_writable,
                  "kograd::kron_apply_grad: a gradient must hold non-const values");
    check_kron_apply_matrix<Space, Result, Target>();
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
template <class Space, class Result>
struct KronLists {
  using Factors = EntryList<FactorEntry<Space, Result>>;
  using FactorGrads = EntryList<FactorGradEntry<Space, Result>>;
};

template <class Space, class X, class Out>
void enter_kron_apply(const Space& space, const std::vector<KronFactor<Tensor>>& factors,
                      const X& x, const Out& out, const KronApplyOptions& options) {
  static_assert(Traits<X>::is_tensor && Traits<Out>::is_tensor,
                "kograd::kron_apply: x and out must each be a View, DynRankView or TensorRef");
  static_assert(Traits<Out>::is_writable, "kograd::kron_apply: out must hold non-const values");
  check_kron_apply_vectors<Space, Out, X>();
  run_kron_apply(to_context(space), {factors, impl::erase(x), impl::erase(out), options});
}

template <class Space, class X, class OutGrad, class XGrad>
void enter_kron_apply_grad(const Space& space, const std::vector<KronFactor<Tensor>>& factors,
                           const X& x, const OutGrad& out_grad,
                           const std::vector<Gradient>& factor_grads, const XGrad& x_grad,
                           const KronApplyOptions& options) {
  static_assert(Traits<X>::is_tensor || is_none<X>,
                "kograd::kron_apply_grad: x must be a View, DynRankView, TensorRef or none");
  static_assert(Traits<OutGrad>::is_tensor,
                "kograd::kron_apply_grad: out_grad must be a View, DynRankView or TensorRef");
  static_assert(Traits<XGrad>::is_tensor || is_none<XGrad>,
                "kograd::kron_apply_grad: x_grad must be a tensor, add_to(tensor) or none");
  static_assert(Traits<XGrad>::is_writable,
                "kograd::kron_apply_grad: x_grad must hold non-const values");
  check_kron_apply_vectors<Space, OutGrad, X, XGrad>();
  run_kron_apply_grad(to_context(space), {factors, erase_unless_none(x), impl::erase(out_grad),
                                          factor_grads, erase_gradient(x_grad), options});
}

}  // namespace kograd::impl
