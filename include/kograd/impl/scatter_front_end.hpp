/// \file
/// The compile-time checks of the scatter operators, and their way into the compiled library.
///
/// Each function checks one argument and erases it. A message says "scatter" for all of these
/// operators; the compiler's notes name the call.
#pragma once

#include <kograd/impl/front_end.hpp>
#include <kograd/impl/scatter_arguments.hpp>
#include <kograd/impl/scatter_plan_arguments.hpp>
#include <kograd/key.hpp>

#include <optional>
#include <type_traits>

namespace kograd {

template <class ExecSpace>
class ScatterPlan;

}  // namespace kograd

namespace kograd::impl {

template <class ExecSpace>
void run_scatter(const Context<ExecSpace>& context, const ScatterArguments& arguments);

template <class ExecSpace>
Shape run_indexed_shape(const Context<ExecSpace>& context, const IndexedShapeArguments& arguments);

template <class ExecSpace>
PlanHandle make_scatter_plan(const Context<ExecSpace>& context,
                             const ScatterPlanArguments& arguments);

template <class ExecSpace>
void run_planned_scatter(const Context<ExecSpace>& context, const ScatterArguments& arguments,
                         const PlanHandle& plan);

template <class Argument>
inline constexpr bool is_add_to = false;
template <class Argument>
inline constexpr bool is_add_to<AddTo<Argument>> = true;

template <class Argument>
inline constexpr bool is_plain_tensor = Traits<Argument>::is_tensor && !is_add_to<Argument>;

template <class Number>
inline constexpr bool is_complex_scalar = is_complex(dtype_of<Number>());

template <class Number>
inline constexpr bool is_scalar = std::is_arithmetic_v<Number> ||
                                  dtype_of<Number>() != DType::unsupported;

template <class A, class B>
inline constexpr bool may_have_one_rank =
    Traits<A>::static_rank < 0 || Traits<B>::static_rank < 0 ||
    Traits<A>::static_rank == Traits<B>::static_rank;

/// The arguments of a call on `Space`, whose element type is that of `Lead`: `x` or `out_grad`.
template <class Space, class Lead>
struct ScatterFrontEnd {
  static constexpr DType type = Traits<Lead>::type;

  static Tensor lead(const Lead& tensor) {
    static_assert(is_plain_tensor<Lead>,
                  "kograd::scatter: x or out_grad must be a View, DynRankView or TensorRef");
    static_assert(
        !Traits<Lead>::is_tensor || type != DType::unsupported,
        "kograd::scatter: the elements must be float16, bfloat16, float, double, complex, "
        "bool, signed integers, or unsigned integers of 8 or 16 bits");
    static_assert(
        type == DType::unsupported || is_compiled_type(type),
        "kograd::scatter: this element type is not in this build; add it to KOGRAD_TYPES");
    static_assert(Traits<Lead>::template is_accessible_from<Space>,
                  "kograd::scatter: x or out_grad must be in memory that the execution space can "
                  "access");
    return erase_tensor(tensor);
  }

  template <class IndexTensor>
  static Tensor index(const IndexTensor& tensor) {
    using Index = Traits<IndexTensor>;
    static_assert(is_plain_tensor<IndexTensor>,
                  "kograd::scatter: index must be a View, DynRankView or TensorRef");
    static_assert(!Index::is_tensor || is_coordinate(Index::type),
                  "kograd::scatter: index must hold signed integers of 32 or 64 bits");
    static_assert(Index::template is_accessible_from<Space>,
                  "kograd::scatter: index must be in memory that the execution space can access");
    static_assert(may_have_one_rank<IndexTensor, Lead>,
                  "kograd::scatter: index must have the rank of x or out_grad");
    return erase_tensor(tensor);
  }

  template <class PlanSpace>
  static Tensor index(const ScatterPlan<PlanSpace>& /*plan*/) {
    static_assert(can_access<typename PlanSpace::memory_space>(),
                  "kograd::scatter: the plan must be in memory that the execution space can "
                  "access");
    return {};
  }

  /// Runs an operator along an axis, whose `index` argument this is.
  template <class IndexTensor>
  static void run(const Space& space, const IndexTensor& /*index*/,
                  const ScatterArguments& arguments) {
    impl::run_scatter(impl::to_context(space), arguments);
  }

  template <class PlanSpace>
  static void run(const Space& space, const ScatterPlan<PlanSpace>& plan,
                  const ScatterArguments& arguments) {
    impl::run_planned_scatter(impl::to_context(space), arguments, plan.plan_);
  }

  template <class... MemorySpaces>
  static const KeyItems& key(const Key<MemorySpaces...>& given) {
    static_assert((can_access<MemorySpaces>() && ...),
                  "kograd::scatter: the tensors of the key must be in memory that the execution "
                  "space can access");
    return given.items();
  }

  template <class Other>
  static KeyItems key(const Other& /*other*/) {
    static_assert(sizeof(Other) == 0,
                  "kograd::scatter: the subscript must be a Key; wrap its items in key(...)");
    return {};
  }

  template <class Given>
  static Value value([[maybe_unused]] const char* op, const Given& given) {
    static_assert(is_plain_tensor<Given> || is_scalar<Given>,
                  "kograd::scatter: value must be a number, a View, a DynRankView or a TensorRef");
    static_assert(matches<Given>, "kograd::scatter: value must have the element type of x");
    static_assert(Traits<Given>::template is_accessible_from<Space>,
                  "kograd::scatter: value must be in memory that the execution space can access");
    static_assert(!is_complex_scalar<Given> || is_complex(type) || type == DType::unsupported,
                  "kograd::scatter: a complex value needs an x of complex elements");
    Value erased;
    if constexpr (!is_scalar<Given>) {
      erased = erase_tensor(given);
    } else if constexpr (dtype_of<Given>() == type) {
      erased = scalar_of(given);
    } else if constexpr (is_complex_scalar<Given>) {
      erased = convert_scalar(op, type, given.real(), given.imag());
    } else {
      erased = convert_scalar(op, type, given);
    }
    return erased;
  }

  template <class Given>
  static std::optional<Value> value_unless_none([[maybe_unused]] const char* op,
                                                [[maybe_unused]] const Given& given) {
    std::optional<Value> erased;
    if constexpr (!is_none<Given>) {
      erased = value(op, given);
    }
    return erased;
  }

  /// The `x` of a gradient, which `out_grad` leads.
  template <class X>
  static std::optional<Tensor> x_unless_none([[maybe_unused]] const X& x) {
    std::optional<Tensor> erased;
    if constexpr (!is_none<X>) {
      static_assert(matches<X>, "kograd::scatter: x must have the element type of out_grad");
      static_assert(may_have_one_rank<X, Lead>,
                    "kograd::scatter: x must have the rank of out_grad");
      erased = ScatterFrontEnd<Space, X>::lead(x);
    }
    return erased;
  }

  template <class Out>
  static Tensor out(const Out& tensor) {
    static_assert(is_plain_tensor<Out>,
                  "kograd::scatter: out must be a View, DynRankView or TensorRef");
    static_assert(Traits<Out>::is_writable, "kograd::scatter: out must hold non-const values");
    static_assert(matches<Out>, "kograd::scatter: out must have the element type of x");
    static_assert(Traits<Out>::template is_accessible_from<Space>,
                  "kograd::scatter: out must be in memory that the execution space can access");
    return erase_tensor(tensor);
  }

  template <class Grad>
  static Gradient gradient([[maybe_unused]] const Grad& grad) {
    static_assert(Traits<Grad>::is_tensor || is_none<Grad>,
                  "kograd::scatter: a gradient must be a tensor, add_to(tensor) or none");
    static_assert(Traits<Grad>::is_writable,
                  "kograd::scatter: a gradient must hold non-const values");
    static_assert(matches<Grad>,
                  "kograd::scatter: a gradient must have the element type of out_grad");
    static_assert(Traits<Grad>::template is_accessible_from<Space>,
                  "kograd::scatter: a gradient must be in memory that the execution space can "
                  "access");
    Gradient erased;
    if constexpr (Traits<Grad>::is_tensor) {
      erased = erase_gradient(grad);
    }
    return erased;
  }

  /// Those of `out` and `gradient`, where the rank is that of `Lead`.
  template <class Out>
  static Tensor out_of_same_rank(const Out& tensor) {
    static_assert(may_have_one_rank<Out, Lead>, "kograd::scatter: out must have the rank of x");
    return out(tensor);
  }

  template <class Grad>
  static Gradient gradient_of_same_rank(const Grad& grad) {
    static_assert(may_have_one_rank<Grad, Lead>,
                  "kograd::scatter: x_grad must have the rank of out_grad");
    return gradient(grad);
  }

 private:
  template <class Argument>
  static constexpr bool matches = !Traits<Lead>::is_tensor || has_type<Argument>(type);

  template <class MemorySpace>
  static constexpr bool can_access() {
    bool is_accessible = true;
    if constexpr (!std::is_void_v<MemorySpace>) {
      is_accessible =
          Kokkos::SpaceAccessibility<typename Space::execution_space, MemorySpace>::accessible;
    }
    return is_accessible;
  }

  /// Passes over what a static_assert has refused, so that one mistake gives one message.
  template <class Argument>
  static Tensor erase_tensor([[maybe_unused]] const Argument& argument) {
    Tensor tensor;
    if constexpr (is_plain_tensor<Argument>) {
      tensor = impl::erase(argument);
    }
    return tensor;
  }
};

}  // namespace kograd::impl
