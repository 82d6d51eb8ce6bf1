#include "scatter/compose.hpp"

#include "core/axes.hpp"
#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/along_axis.hpp"
#include "scatter/argument_check.hpp"
#include "scatter/by_key.hpp"
#include "scatter/plan/planned_index.hpp"
#include "scatter/put_and_take.hpp"
#include "scatter/put_grad.hpp"

#include <optional>
#include <string>
#include <type_traits>
#include <variant>

namespace kograd::impl::scatter {
namespace {

constexpr const char* selected = "the selection";

Reduce reduce_of(const IndexPutOptions& options) {
  return options.accumulate ? Reduce::add : Reduce::assign;
}

/// `x_grad` may be `out_grad`, but cannot then be added to.
bool may_be_in_place(const Gradient& x_grad) { return x_grad.store == Gradient::Store::overwrite; }

Value fit_along_axis(const char* op, const Value& value, const IndexMap& index_map,
                     const PutOptions& options) {
  const Tensor* tensor = tensor_of(value);
  return tensor == nullptr
             ? value
             : fit_value_along_axis(op, "value", *tensor, index_map.shape(), !options.broadcast);
}

void check_operands_are_given(const PutAlongAxisGradArguments& call) {
  if (!reads_operands(call.options.reduce)) {
    return;
  }
  if (!call.value) {
    refuse(call.op, "value is none, but the gradients of mul, amin and amax read it");
  }
  if (!call.x && call.options.include_self) {
    refuse(call.op, "x is none, but with include_self the gradients of mul, amin and amax read it");
  }
}

/// Returns `value_grad`, broadcast to the shape of the selection.
Tensor fit_value_grad(const PutAlongAxisGradArguments& call, const IndexMap& index_map) {
  Tensor value_grad = call.value_grad.tensor;
  const Tensor* value = call.value ? tensor_of(*call.value) : nullptr;
  if (value != nullptr) {
    check_same_shape(call.op, {"value_grad", &value_grad}, "value", value->shape);
  } else if (element_count(value_grad.shape) == 1) {
    value_grad.shape.rank = 0;
  } else if (call.value) {
    refuse(call.op, "value_grad has shape " + to_string(value_grad.shape) +
                        ", but the gradient of a scalar value has one element");
  }
  return fit_value_along_axis(call.op, "value_grad", value_grad, index_map.shape(),
                              !call.options.broadcast);
}

/// Refuses a plan that was built for another shape of `x` or another axis.
void check_fit(const char* op, const NamedTensor x, const std::int64_t axis,
               const PlanHandle& plan) {
  check_is_built(op, plan);
  check_same_shape(op, x, "the x of the plan", plan->x);
  if (wrap_axis(op, axis, plan->x) != plan->axis) {
    refuse(op, "axis is " + std::to_string(axis) + ", but the plan is for axis " +
                   std::to_string(plan->axis));
  }
}

/// The argument of an operator that has the shape of `x`.
NamedTensor like_x(const PutAlongAxisArguments& call) { return {"x", &call.x}; }
NamedTensor like_x(const PutAlongAxisGradArguments& call) { return {"out_grad", &call.out_grad}; }
NamedTensor like_x(const TakeAlongAxisArguments& call) { return {"x", &call.x}; }
NamedTensor like_x(const TakeAlongAxisGradArguments& call) {
  return {"x_grad", tensor_of(call.x_grad)};
}

template <class Arguments, class = void>
constexpr bool is_along_axis = false;
template <class Arguments>
constexpr bool is_along_axis<Arguments, std::void_t<decltype(Arguments::axis)>> = true;

/// Each operator checks its arguments, builds its IndexMap, and passes both to the function that
/// composes it from steps.
struct Composer {
  Engine& engine;
  Summation summation;
  const PlannedIndex* plan;  ///< Null unless it stands in for the index.

  template <class Arguments>
  IndexMap along_axis(const Arguments& call, const char* x_name, const Shape& x) const {
    IndexMap index_map =
        map_along_axis(call.op, x_name, x, call.index, call.axis, call.options.broadcast);
    if (plan != nullptr) {
      index_map.use_plan(*plan);
    }
    return index_map;
  }

  bool operator()(const PutAlongAxisArguments& call) const {
    check_tensors(call.op, {&call.index,
                            nullptr,
                            {{"x", &call.x}, {"value", tensor_of(call.value)}},
                            {{"out", &call.out}},
                            true});
    const PutOptions& options = call.options;
    check_reduce(call.op, options.reduce, call.x.type);
    check_same_shape(call.op, {"out", &call.out}, "x", call.x.shape);
    IndexMap index_map = along_axis(call, "x", call.x.shape);
    return put(engine, summation, index_map, call.x,
               fit_along_axis(call.op, call.value, index_map, options), call.out, options.reduce,
               options.include_self);
  }

  bool operator()(const PutAlongAxisGradArguments& call) const {
    const NamedTensor x{"x", call.x ? &*call.x : nullptr};
    const NamedTensor x_grad{"x_grad", tensor_of(call.x_grad)};
    const NamedTensor value{"value", call.value ? tensor_of(*call.value) : nullptr};
    const NamedTensor value_grad{"value_grad", tensor_of(call.value_grad)};
    check_tensors(call.op, {&call.index,
                            nullptr,
                            {{"out_grad", &call.out_grad}, x, value},
                            {x_grad, value_grad},
                            may_be_in_place(call.x_grad)});
    const PutOptions& options = call.options;
    check_reduce(call.op, options.reduce, call.out_grad.type);
    check_operands_are_given(call);
    check_same_shape(call.op, x, "out_grad", call.out_grad.shape);
    check_same_shape(call.op, x_grad, "out_grad", call.out_grad.shape);
    IndexMap index_map = along_axis(call, "out_grad", call.out_grad.shape);
    std::optional<Value> fitted;
    if (call.value) {
      fitted = fit_along_axis(call.op, *call.value, index_map, options);
    }
    return put_grad(engine, summation, index_map,
                    {call.out_grad, call.x_grad, call.value_grad,
                     value_grad.tensor != nullptr ? fit_value_grad(call, index_map) : Tensor(),
                     options.reduce, options.include_self, x.tensor, fitted ? &*fitted : nullptr});
  }

  bool operator()(const TakeAlongAxisArguments& call) const {
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {&call.index, nullptr, {{"x", &call.x}}, {out}});
    IndexMap index_map = along_axis(call, "x", call.x.shape);
    check_same_shape(call.op, out, selected, index_map.shape());
    return take(engine, index_map, call.x, call.out);
  }

  bool operator()(const TakeAlongAxisGradArguments& call) const {
    const NamedTensor out_grad{"out_grad", &call.out_grad};
    const Tensor* x_grad = tensor_of(call.x_grad);
    check_tensors(call.op, {&call.index, nullptr, {out_grad}, {{"x_grad", x_grad}}});
    if (x_grad == nullptr) {
      return false;
    }
    IndexMap index_map = along_axis(call, "x_grad", x_grad->shape);
    check_same_shape(call.op, out_grad, selected, index_map.shape());
    return take_grad(engine, summation, index_map, call.out_grad, call.x_grad);
  }

  bool operator()(const IndexPutArguments& call) const {
    const Tensor* value = tensor_of(call.value);
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {nullptr, &call.key, {{"x", &call.x}, {"value", value}}, {out}, true});
    check_same_shape(call.op, out, "x", call.x.shape);
    IndexMap index_map = map_by_key(engine, call.op, "x", call.key, {&call.x, &call.out},
                                    {value != nullptr ? value->shape : Shape(), true});
    const Value fitted =
        value != nullptr ? broadcast_to(call.op, "value", *value, index_map.shape()) : call.value;
    return put(engine, summation, index_map, call.x, fitted, call.out, reduce_of(call.options),
               true);
  }

  bool operator()(const IndexPutGradArguments& call) const {
    const NamedTensor x_grad{"x_grad", tensor_of(call.x_grad)};
    const Tensor* value_grad = tensor_of(call.value_grad);
    check_tensors(call.op, {nullptr,
                            &call.key,
                            {{"out_grad", &call.out_grad}},
                            {x_grad, {"value_grad", value_grad}},
                            may_be_in_place(call.x_grad)});
    check_same_shape(call.op, x_grad, "out_grad", call.out_grad.shape);
    IndexMap index_map =
        map_by_key(engine, call.op, "out_grad", call.key, {&call.out_grad, x_grad.tensor},
                   {value_grad != nullptr ? value_grad->shape : Shape(), true});
    const Tensor fitted = value_grad != nullptr
                              ? broadcast_to(call.op, "value_grad", *value_grad, index_map.shape())
                              : Tensor();
    return put_grad(
        engine, summation, index_map,
        {call.out_grad, call.x_grad, call.value_grad, fitted, reduce_of(call.options), true});
  }

  bool operator()(const IndexGetArguments& call) const {
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {nullptr, &call.key, {{"x", &call.x}}, {out}});
    IndexMap index_map =
        map_by_key(engine, call.op, "x", call.key, {&call.x}, {call.out.shape, false});
    check_same_shape(call.op, out, selected, index_map.shape());
    return take(engine, index_map, call.x, call.out);
  }

  bool operator()(const IndexGetGradArguments& call) const {
    const NamedTensor out_grad{"out_grad", &call.out_grad};
    const Tensor* x_grad = tensor_of(call.x_grad);
    check_tensors(call.op, {nullptr, &call.key, {out_grad}, {{"x_grad", x_grad}}});
    if (x_grad == nullptr) {
      return false;
    }
    IndexMap index_map =
        map_by_key(engine, call.op, "x_grad", call.key, {x_grad}, {call.out_grad.shape, false});
    check_same_shape(call.op, out_grad, selected, index_map.shape());
    return take_grad(engine, summation, index_map, call.out_grad, call.x_grad);
  }
};

}  // namespace

bool compose(Engine& engine, const ScatterArguments& arguments, const Summation summation) {
  return std::visit(Composer{engine, summation, nullptr}, arguments);
}

void compose(Engine& engine, ScatterArguments arguments, const Summation summation,
             const PlanHandle& plan) {
  std::visit(
      [&](auto& call) {
        if constexpr (is_along_axis<std::decay_t<decltype(call)>>) {
          check_fit(call.op, like_x(call), call.axis, plan);
          call.index = plan->index;
          Composer{engine, summation, plan.get()}(call);
        } else {
          refuse(call.op, "a plan must be an item of the key");
        }
      },
      arguments);
}

Shape indexed_shape_on(Engine& engine, const IndexedShapeArguments& arguments) {
  if (arguments.x.rank > max_rank) {
    refuse(arguments.op, "x of shape " + to_string(arguments.x) + " has more than " +
                             std::to_string(max_rank) + " axes");
  }
  check_key(arguments.op, arguments.key);
  return shape_by_key(engine, arguments.op, arguments.x, arguments.key);
}

}  // namespace kograd::impl::scatter
