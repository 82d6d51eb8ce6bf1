/// \file
/// The C functions for the scatter and gather operators, and for plans.
#include "capi/operands.hpp"
#include "core/error.hpp"

#include <algorithm>
#include <string>

namespace kograd::impl::capi {
namespace {

static_assert(KOGRAD_REDUCE_AMAX == static_cast<int>(Reduce::amax));

Tensor read_coordinates(Operands& operands, const DLTensor* index) {
  const Tensor tensor = operands.of_any_type("index", index);
  if (!is_coordinate(tensor.type)) {
    operands.refuse_type("index", tensor.type, "it must be int32 or int64");
  }
  return tensor;
}

/// The index of an operator along an axis, or the plan that stands in for it, and the options.
struct AlongAxis {
  AlongAxis(Operands& operands, const DLTensor* given, const kograd_scatter_options* settings)
      : options(operands.options(settings)) {
    if (options.reduce < KOGRAD_REDUCE_ASSIGN || options.reduce > KOGRAD_REDUCE_AMAX) {
      refuse(operands.op(), "reduce " + std::to_string(options.reduce) +
                                " is not assign, add, mul, mean, amin or amax");
    }
    if (options.plan == nullptr) {
      index = read_coordinates(operands, given);
    } else if (given == nullptr) {
      operands.place_plan(*options.plan);
    } else {
      refuse(operands.op(), "a plan stands in for index, which must then be null");
    }
  }

  PutOptions of_put() const {
    return {static_cast<Reduce>(options.reduce), options.exclude_self == 0,
            options.no_broadcast == 0};
  }

  TakeOptions of_take() const { return {options.no_broadcast == 0}; }

  kograd_scatter_options options;
  Tensor index;
};

std::optional<std::int64_t> bound_of(const std::int64_t given) {
  return given == KOGRAD_NO_BOUND ? std::nullopt : std::optional(given);
}

KeyItem read_item(Operands& operands, const kograd_key_item& item,
                  const kograd_scatter_plan* plan) {
  constexpr const char* name = "a tensor of the key";
  switch (item.kind) {
    case KOGRAD_KEY_ALL:
      return Slice();
    case KOGRAD_KEY_SLICE:
      return Slice{bound_of(item.start), bound_of(item.stop), item.step};
    case KOGRAD_KEY_INTEGER:
      return std::int64_t{item.start};
    case KOGRAD_KEY_BOOL:
      return item.start != 0;
    case KOGRAD_KEY_NEW_AXIS:
      return new_axis;
    case KOGRAD_KEY_ELLIPSIS:
      return ellipsis;
    case KOGRAD_KEY_TENSOR: {
      const Tensor tensor = operands.of_any_type(name, item.tensor);
      if (!is_coordinate(tensor.type) && tensor.type != DType::boolean) {
        operands.refuse_type(name, tensor.type, "it must be int32, int64 or bool");
      }
      return tensor;
    }
    case KOGRAD_KEY_PLAN:
      if (plan == nullptr) {
        refuse(operands.op(), "the key has a KOGRAD_KEY_PLAN, but no options give a plan");
      }
      operands.place_plan(*plan);
      return plan->handle;
    default:
      refuse(operands.op(), std::to_string(item.kind) + " is no kind of item of a key");
  }
}

KeyItems read_key(Operands& operands, const kograd_key_item* key, const int count,
                  const kograd_scatter_plan* plan) {
  operands.check_list("key", key, count);
  KeyItems items;
  items.reserve(count);
  for (int place = 0; place < count; ++place) {
    items.push_back(read_item(operands, key[place], plan));
  }
  if (plan != nullptr && std::none_of(key, key + count, [](const kograd_key_item& item) {
        return item.kind == KOGRAD_KEY_PLAN;
      })) {
    refuse(operands.op(), "the options give a plan, but the key has no KOGRAD_KEY_PLAN");
  }
  return items;
}

/// The options of an operator with a key.
struct ByKey {
  ByKey(const Operands& operands, const kograd_scatter_options* settings)
      : options(operands.options(settings)) {
    if (options.reduce != KOGRAD_REDUCE_ASSIGN && options.reduce != KOGRAD_REDUCE_ADD) {
      refuse(operands.op(), "with a key, reduce must be assign or add");
    }
    if (options.exclude_self != 0 || options.no_broadcast != 0) {
      refuse(operands.op(), "exclude_self and no_broadcast are for operators along an axis");
    }
  }

  IndexPutOptions of_put() const { return {options.reduce == KOGRAD_REDUCE_ADD}; }

  kograd_scatter_options options;
};

void scatter(const Operands& operands, const ScatterArguments& arguments,
             const kograd_scatter_options& options) {
  operands.execute(ScatterRequest{arguments, options.plan});
}

}  // namespace

extern "C" {

kograd_status kograd_scatter_plan_create(void* stream, const DLTensor* index,
                                         const int64_t* x_shape, const int x_rank,
                                         const int64_t axis, kograd_scatter_plan** plan) {
  return enter(ScatterPlanArguments::op, stream, [&](Operands& operands) {
    if (plan == nullptr) {
      refuse(operands.op(), "plan is null");
    }
    *plan = nullptr;
    const ScatterPlanArguments call{read_coordinates(operands, index),
                                    operands.shape("x_shape", x_shape, x_rank), axis};
    operands.execute(PlanRequest{call, *plan});
  });
}

void kograd_scatter_plan_destroy(kograd_scatter_plan* plan) { destroy_plan(plan); }

size_t kograd_scatter_plan_bytes(const kograd_scatter_plan* plan) {
  return plan != nullptr ? bytes_of(plan->handle) : 0;
}

kograd_status kograd_put_along_axis(void* stream, const DLTensor* x, const DLTensor* index,
                                    const DLTensor* value, const DLTensor* out, const int64_t axis,
                                    const kograd_scatter_options* options) {
  return enter(PutAlongAxisArguments::op, stream, [&](Operands& operands) {
    const Tensor data = operands.lead("x", x, Takes::anything);
    const AlongAxis read(operands, index, options);
    scatter(operands,
            PutAlongAxisArguments{data, read.index, operands.value(value),
                                  operands.data("out", out), axis, read.of_put()},
            read.options);
  });
}

kograd_status kograd_put_along_axis_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                         const DLTensor* value, const DLTensor* out_grad,
                                         const DLTensor* x_grad, const DLTensor* value_grad,
                                         const int64_t axis,
                                         const kograd_scatter_options* options) {
  return enter(PutAlongAxisGradArguments::op, stream, [&](Operands& operands) {
    const Tensor gradient = operands.lead("out_grad", out_grad, Takes::anything);
    const AlongAxis read(operands, index, options);
    scatter(operands,
            PutAlongAxisGradArguments{
                operands.data_if_given("x", x), read.index,
                value != nullptr ? std::optional(operands.value(value)) : std::nullopt, gradient,
                operands.gradient("x_grad", x_grad, read.options.add_to_x_grad),
                operands.gradient("value_grad", value_grad, read.options.add_to_value_grad), axis,
                read.of_put()},
            read.options);
  });
}

kograd_status kograd_take_along_axis(void* stream, const DLTensor* x, const DLTensor* index,
                                     const DLTensor* out, const int64_t axis,
                                     const kograd_scatter_options* options) {
  return enter(TakeAlongAxisArguments::op, stream, [&](Operands& operands) {
    const Tensor data = operands.lead("x", x, Takes::anything);
    const AlongAxis read(operands, index, options);
    scatter(
        operands,
        TakeAlongAxisArguments{data, read.index, operands.data("out", out), axis, read.of_take()},
        read.options);
  });
}

kograd_status kograd_take_along_axis_grad(void* stream, const DLTensor* index,
                                          const DLTensor* out_grad, const DLTensor* x_grad,
                                          const int64_t axis,
                                          const kograd_scatter_options* options) {
  return enter(TakeAlongAxisGradArguments::op, stream, [&](Operands& operands) {
    const Tensor gradient = operands.lead("out_grad", out_grad, Takes::anything);
    const AlongAxis read(operands, index, options);
    scatter(
        operands,
        TakeAlongAxisGradArguments{read.index, gradient,
                                   operands.gradient("x_grad", x_grad, read.options.add_to_x_grad),
                                   axis, read.of_take()},
        read.options);
  });
}

kograd_status kograd_indexed_shape(void* stream, const DLTensor* x, const kograd_key_item* key,
                                   const int item_count, int64_t* shape, int* rank) {
  return enter(IndexedShapeArguments::op, stream, [&](Operands& operands) {
    if (shape == nullptr || rank == nullptr) {
      refuse(operands.op(), "shape or rank is null");
    }
    const IndexedShapeArguments call{operands.lead("x", x, Takes::anything).shape,
                                     read_key(operands, key, item_count, nullptr)};
    Shape found;
    operands.execute(ShapeRequest{call, found});
    *rank = found.rank;
    std::copy_n(found.extents, found.rank, shape);
  });
}

kograd_status kograd_index_put(void* stream, const DLTensor* x, const kograd_key_item* key,
                               const int item_count, const DLTensor* value, const DLTensor* out,
                               const kograd_scatter_options* options) {
  return enter(IndexPutArguments::op, stream, [&](Operands& operands) {
    const ByKey read(operands, options);
    operands.execute(ScatterRequest{
        IndexPutArguments{operands.lead("x", x, Takes::anything),
                          read_key(operands, key, item_count, read.options.plan),
                          operands.value(value), operands.data("out", out), read.of_put()},
        nullptr});
  });
}

kograd_status kograd_index_put_grad(void* stream, const kograd_key_item* key, const int item_count,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const DLTensor* value_grad,
                                    const kograd_scatter_options* options) {
  return enter(IndexPutGradArguments::op, stream, [&](Operands& operands) {
    const ByKey read(operands, options);
    operands.execute(ScatterRequest{
        IndexPutGradArguments{
            read_key(operands, key, item_count, read.options.plan),
            operands.lead("out_grad", out_grad, Takes::anything),
            operands.gradient("x_grad", x_grad, read.options.add_to_x_grad),
            operands.gradient("value_grad", value_grad, read.options.add_to_value_grad),
            read.of_put()},
        nullptr});
  });
}

kograd_status kograd_index_get(void* stream, const DLTensor* x, const kograd_key_item* key,
                               const int item_count, const DLTensor* out,
                               const kograd_scatter_options* options) {
  return enter(IndexGetArguments::op, stream, [&](Operands& operands) {
    const ByKey read(operands, options);
    operands.execute(
        ScatterRequest{IndexGetArguments{operands.lead("x", x, Takes::anything),
                                         read_key(operands, key, item_count, read.options.plan),
                                         operands.data("out", out)},
                       nullptr});
  });
}

kograd_status kograd_index_get_grad(void* stream, const kograd_key_item* key, const int item_count,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const kograd_scatter_options* options) {
  return enter(IndexGetGradArguments::op, stream, [&](Operands& operands) {
    const ByKey read(operands, options);
    operands.execute(ScatterRequest{
        IndexGetGradArguments{read_key(operands, key, item_count, read.options.plan),
                              operands.lead("out_grad", out_grad, Takes::anything),
                              operands.gradient("x_grad", x_grad, read.options.add_to_x_grad)},
        nullptr});
  });
}

}  // extern "C"
}  // namespace kograd::impl::capi
