/// \file
/// The way of the scatter operators into the compiled library.
#pragma once

#include <kograd/impl/entry/front_end.hpp>
#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/impl/entry/scatter_checks.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>
#include <kograd/key.hpp>

#include <optional>

namespace kograd::impl {

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const ScatterArguments& arguments);

template <class ExecSpace>
Shape run_indexed_shape(const Context<ExecSpace>& context, const IndexedShapeArguments& arguments);

template <class ExecSpace>
PlanHandle make_scatter_plan(const Context<ExecSpace>& context,
                             const ScatterPlanArguments& arguments);

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const ScatterArguments& arguments,
         const PlanHandle& plan);

/// Erases the arguments of a call whose element type is that of `Lead`: `x` or `out_grad`. It
/// passes over what `check_scatter` has refused, so that no other error follows.
template <class Lead>
struct ScatterFrontEnd {
  /// A plan gives an empty Tensor.
  template <class Argument>
  static Tensor tensor([[maybe_unused]] const Argument& argument) {
    Tensor erased;
    if constexpr (is_tensor<Argument>) {
      erased = impl::erase(argument);
    }
    return erased;
  }

  template <class Argument>
  static std::optional<Tensor> tensor_unless_none(const Argument& argument) {
    return is_none<Argument> ? std::nullopt : std::optional(tensor(argument));
  }

  template <class... MemorySpaces>
  static const KeyItems& key(const Key<MemorySpaces...>& given) {
    return given.items();
  }

  template <class Other>
  static KeyItems key(const Other& /*other*/) {
    return {};
  }

  template <class Given>
  static Value value([[maybe_unused]] const char* op, const Given& given) {
    constexpr DType type = Traits<Lead>::type;
    Value erased;
    if constexpr (!is_scalar<Given>) {
      erased = tensor(given);
    } else if constexpr (dtype_of<Given>() == type && type != DType::unsupported) {
      erased = scalar_of(given);
    } else if constexpr (is_complex_scalar<Given>) {
      erased = convert_scalar(op, type, given.real(), given.imag());
    } else {
      erased = convert_scalar(op, type, given);
    }
    return erased;
  }

  template <class Given>
  static std::optional<Value> value_unless_none(const char* op, const Given& given) {
    return is_none<Given> ? std::nullopt : std::optional(value(op, given));
  }

  template <class Grad>
  static Gradient gradient([[maybe_unused]] const Grad& grad) {
    Gradient erased;
    if constexpr (is_gradient<Grad>) {
      erased = erase_gradient(grad);
    }
    return erased;
  }

  /// Runs an operator along an axis, whose `index` argument this is.
  template <class Space, class IndexTensor>
  static void run(const Space& space, const IndexTensor& /*index*/,
                  const ScatterArguments& arguments) {
    impl::run(impl::to_context(space), arguments);
  }

  template <class Space, class PlanSpace>
  static void run(const Space& space, const ScatterPlan<PlanSpace>& plan,
                  const ScatterArguments& arguments) {
    impl::run(impl::to_context(space), arguments, plan.plan_);
  }
};

}  // namespace kograd::impl
