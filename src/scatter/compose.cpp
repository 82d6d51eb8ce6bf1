#include "scatter/compose.hpp"

#include "core/broadcast.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "scatter/along_axis.hpp"
#include "scatter/argument_check.hpp"
#include "scatter/by_key.hpp"
#include "scatter/put_and_take.hpp"
#include "scatter/put_grad.hpp"

#include <optional>
#include <variant>

namespace kograd::impl {
namespace {

constexpr const char* selected = "the selection";

Stretch stretch_of(const PutOptions& options) {
  return options.broadcast ? Stretch::index : Stretch::neither;
}

Stretch stretch_of(const TakeOptions& options) {
  return options.broadcast ? Stretch::index_or_x : Stretch::neither;
}

Reduce reduce_of(const IndexPutOptions& options) {
  return options.accumulate ? Reduce::add : Reduce::assign;
}

/// `x_grad` may be `out_grad`, but cannot then be added to.
bool may_be_in_place(const Gradient& x_grad) { return x_grad.store == Gradient::Store::overwrite; }

Value fit_along_axis(const char* op, const Value& value, const Selection& selection,
                     const PutOptions& options) {
  const Tensor* tensor = tensor_of(value);
  return tensor == nullptr
             ? value
             : fit_value_along_axis(op, "value", *tensor, selection.shape(), !options.broadcast);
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

/// `value_grad` with the shape of the selection.
Tensor fit_value_grad(const PutAlongAxisGradArguments& call, const Selection& selection) {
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
  return fit_value_along_axis(call.op, "value_grad", value_grad, selection.shape(),
                              !call.options.broadcast);
}

/// Each operator checks its arguments, makes its selection and hands both on.
struct Composer {
  Engine& engine;
  Summation summation;

  bool operator()(const PutAlongAxisArguments& call) const {
    check_tensors(call.op, {&call.index,
                            nullptr,
                            {{"x", &call.x}, {"value", tensor_of(call.value)}},
                            {{"out", &call.out}},
                            true});
    const PutOptions& options = call.options;
    check_reduce(call.op, options.reduce, call.x.type);
    check_same_shape(call.op, {"out", &call.out}, "x", call.x.shape);
    Selection selection =
        select_along_axis(call.op, "x", call.x.shape, call.index, call.axis, stretch_of(options));
    return put(engine, summation, selection, call.x,
               fit_along_axis(call.op, call.value, selection, options), call.out, options.reduce,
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
    Selection selection = select_along_axis(call.op, "out_grad", call.out_grad.shape, call.index,
                                            call.axis, stretch_of(options));
    std::optional<Value> fitted;
    if (call.value) {
      fitted = fit_along_axis(call.op, *call.value, selection, options);
    }
    return put_grad(engine, summation, selection,
                    {call.out_grad, call.x_grad, call.value_grad,
                     value_grad.tensor != nullptr ? fit_value_grad(call, selection) : Tensor(),
                     options.reduce, options.include_self, x.tensor, fitted ? &*fitted : nullptr});
  }

  bool operator()(const TakeAlongAxisArguments& call) const {
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {&call.index, nullptr, {{"x", &call.x}}, {out}});
    Selection selection = select_along_axis(call.op, "x", call.x.shape, call.index, call.axis,
                                            stretch_of(call.options));
    check_same_shape(call.op, out, selected, selection.shape());
    return take(engine, selection, call.x, call.out);
  }

  bool operator()(const TakeAlongAxisGradArguments& call) const {
    const NamedTensor out_grad{"out_grad", &call.out_grad};
    const Tensor* x_grad = tensor_of(call.x_grad);
    check_tensors(call.op, {&call.index, nullptr, {out_grad}, {{"x_grad", x_grad}}});
    if (x_grad == nullptr) {
      return false;
    }
    Selection selection = select_along_axis(call.op, "x_grad", x_grad->shape, call.index, call.axis,
                                            stretch_of(call.options));
    check_same_shape(call.op, out_grad, selected, selection.shape());
    return take_grad(engine, summation, selection, call.out_grad, call.x_grad);
  }

  bool operator()(const IndexPutArguments& call) const {
    const Tensor* value = tensor_of(call.value);
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {nullptr, &call.key, {{"x", &call.x}, {"value", value}}, {out}, true});
    check_same_shape(call.op, out, "x", call.x.shape);
    Selection selection = select_by_key(engine, call.op, "x", call.key, {&call.x, &call.out},
                                        {value != nullptr ? value->shape : Shape(), true});
    const Value fitted =
        value != nullptr ? broadcast_to(call.op, "value", *value, selection.shape()) : call.value;
    return put(engine, summation, selection, call.x, fitted, call.out, reduce_of(call.options),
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
    Selection selection =
        select_by_key(engine, call.op, "out_grad", call.key, {&call.out_grad, x_grad.tensor},
                      {value_grad != nullptr ? value_grad->shape : Shape(), true});
    const Tensor fitted = value_grad != nullptr
                              ? broadcast_to(call.op, "value_grad", *value_grad, selection.shape())
                              : Tensor();
    return put_grad(
        engine, summation, selection,
        {call.out_grad, call.x_grad, call.value_grad, fitted, reduce_of(call.options), true});
  }

  bool operator()(const IndexGetArguments& call) const {
    const NamedTensor out{"out", &call.out};
    check_tensors(call.op, {nullptr, &call.key, {{"x", &call.x}}, {out}});
    Selection selection =
        select_by_key(engine, call.op, "x", call.key, {&call.x}, {call.out.shape, false});
    check_same_shape(call.op, out, selected, selection.shape());
    return take(engine, selection, call.x, call.out);
  }

  bool operator()(const IndexGetGradArguments& call) const {
    const NamedTensor out_grad{"out_grad", &call.out_grad};
    const Tensor* x_grad = tensor_of(call.x_grad);
    check_tensors(call.op, {nullptr, &call.key, {out_grad}, {{"x_grad", x_grad}}});
    if (x_grad == nullptr) {
      return false;
    }
    Selection selection =
        select_by_key(engine, call.op, "x_grad", call.key, {x_grad}, {call.out_grad.shape, false});
    check_same_shape(call.op, out_grad, selected, selection.shape());
    return take_grad(engine, summation, selection, call.out_grad, call.x_grad);
  }
};

}  // namespace

bool compose(Engine& engine, const ScatterArguments& arguments, const Summation summation) {
  return std::visit(Composer{engine, summation}, arguments);
}

Shape indexed_shape_on(Engine& engine, const IndexedShapeArguments& arguments) {
  if (arguments.x.rank > max_rank) {
    refuse(arguments.op, "x of shape " + to_string(arguments.x) + " has more than " +
                             std::to_string(max_rank) + " axes");
  }
  check_key(arguments.op, arguments.key);
  return shape_by_key(engine, arguments.op, arguments.x, arguments.key);
}

}  // namespace kograd::impl
