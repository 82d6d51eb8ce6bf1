/// \file
/// Calls of the scatter and gather operators: along an axis, with a plan, and with a key.
#include "fuzz/trial.hpp"

#include <algorithm>

namespace kograd::fuzz {
namespace {

/// A selection need not be stored, but takes its time.
constexpr std::int64_t max_points = 1 << 19;

enum class Operator : std::uint8_t { put, put_grad, take, take_grad };

const DLTensor* draw_coordinates(Trial& trial, const Shape& shape, const std::int64_t extent) {
  const std::int64_t bound = std::min(extent, INT64_MAX / 4);
  return trial.input(trial.flip() ? int32 : int64, shape, {trial.flip() ? -bound : 0, bound - 1});
}

kograd_scatter_options draw_options(Trial& trial, const int reductions) {
  auto options = trial.options<kograd_scatter_options>();
  options.reduce = trial.option(reductions);
  options.add_to_x_grad = trial.small(2);
  options.add_to_value_grad = trial.small(2);
  return options;
}

Shape draw_value_shape(Trial& trial, const Shape& selection) {
  const int dropped = trial.one_in(3) ? trial.small(static_cast<int>(selection.size()) + 1) : 0;
  Shape shape(selection.begin() + dropped, selection.end());
  if (trial.one_in(3)) {
    for (std::int64_t& extent : shape) {
      extent = trial.flip() ? 1 : extent;
    }
  }
  return shape;
}

/// The tensors beside the index or the key. Those that `op` does not take are null.
struct Tensors {
  Tensors(Trial& trial, const Operator op, const Shape& shape, const Shape& selection,
          const kograd_scatter_options& options, const bool gradient_reads_inputs) {
    if (product(selection) > max_points) {
      throw TooLarge();
    }
    const DLDataType type = trial.any_type();
    const bool is_put = op == Operator::put || op == Operator::put_grad;
    const bool is_forward = op == Operator::put || op == Operator::take;
    const Shape of_value = draw_value_shape(trial, selection);
    const Shape& of_out = is_put ? shape : selection;
    if (!is_forward) {
      out = trial.input(type, of_out);
    }
    if (is_forward || (is_put && gradient_reads_inputs && !trial.one_in(8))) {
      x = trial.input(type, shape);
      if (is_put) {
        value = trial.input(of_value.empty() && trial.flip() ? trial.any_type() : type, of_value);
      }
    }
    if (is_forward) {
      out = trial.output(type, of_out);
      return;
    }
    if (!trial.one_in(8)) {
      x_grad = trial.output(type, shape, options.add_to_x_grad != 0);
    }
    if (is_put && !trial.one_in(8)) {
      value_grad = trial.output(type, of_value, options.add_to_value_grad != 0);
    }
  }

  const DLTensor* x = nullptr;
  const DLTensor* value = nullptr;
  const DLTensor* out = nullptr;  ///< Or its gradient.
  const DLTensor* x_grad = nullptr;
  const DLTensor* value_grad = nullptr;
};

Operator draw_operator(Trial& trial) {
  return trial.among({Operator::put, Operator::put, Operator::put_grad, Operator::put_grad,
                      Operator::take, Operator::take_grad});
}

bool has_arithmetic(const Operator op, const kograd_scatter_options& options) {
  return op != Operator::take && (op != Operator::put || options.reduce != KOGRAD_REDUCE_ASSIGN);
}

kograd_status call_along_axis(const Operator op, const Tensors& given, const DLTensor* index,
                              const std::int64_t axis, const kograd_scatter_options& options) {
  switch (op) {
    case Operator::put:
      return kograd_put_along_axis(nullptr, given.x, index, given.value, given.out, axis, &options);
    case Operator::put_grad:
      return kograd_put_along_axis_grad(nullptr, given.x, index, given.value, given.out,
                                        given.x_grad, given.value_grad, axis, &options);
    case Operator::take:
      return kograd_take_along_axis(nullptr, given.x, index, given.out, axis, &options);
    default:
      return kograd_take_along_axis_grad(nullptr, index, given.out, given.x_grad, axis, &options);
  }
}

std::int64_t draw_bound(Trial& trial, const std::int64_t extent) {
  const std::int64_t near = std::min<std::int64_t>(extent, 1 << 20) + 2;
  if (trial.flip()) {
    return trial.one_in(4) ? trial.extreme(near) : trial.below(2 * near) - near;
  }
  return KOGRAD_NO_BOUND;
}

std::vector<kograd_key_item> draw_key(Trial& trial, const Shape& shape) {
  const Shape block = trial.shape(trial.budget() >> trial.among({0, 3, 6, 9}));
  const auto rank = static_cast<int>(shape.size());
  std::vector<kograd_key_item> key;
  for (int axis = 0; (axis < rank || trial.one_in(8)) && !trial.one_in(16);) {
    const std::int64_t extent = axis < rank ? shape[axis] : 1;
    const int left = std::max(rank - axis, 0);
    const bool is_mask = trial.one_in(3);
    kograd_key_item item{trial.one_in(3) ? KOGRAD_KEY_TENSOR : trial.option(7), 0, 0, 0, nullptr};
    int axes = 1;
    if (item.kind == KOGRAD_KEY_SLICE) {
      item.start = draw_bound(trial, extent);
      item.stop = draw_bound(trial, extent);
      item.step = trial.one_in(8) ? trial.extreme(extent) : trial.among({1, -1, 2, -2, 3, 7});
    } else if (item.kind == KOGRAD_KEY_INTEGER) {
      item.start = trial.spell(trial.below(std::clamp<std::int64_t>(extent, 1, 1 << 20)), extent);
    } else if (item.kind == KOGRAD_KEY_TENSOR && is_mask) {
      axes = trial.small(left + 1);
      const auto first = shape.end() - left;
      item.tensor = trial.input(boolean, Shape(first, first + axes), {0, 1});
    } else if (item.kind == KOGRAD_KEY_TENSOR) {
      item.tensor = draw_coordinates(trial, draw_value_shape(trial, block), extent);
    } else if (item.kind != KOGRAD_KEY_ALL) {
      item.start = trial.one_in(4) ? 0 : 1;
      axes = item.kind == KOGRAD_KEY_ELLIPSIS ? trial.small(left + 1) : 0;
    }
    key.push_back(item);
    axis += axes;
  }
  key.shrink_to_fit();
  return key;
}

/// The shape of `x[key]`, or any other if the key is refused.
Shape ask_for_selection(Trial& trial, Shape shape, const std::vector<kograd_key_item>& key) {
  std::uint8_t element = 0;
  Shape strides(shape.size());
  const DLTensor x{&element, {kDLCPU, 0},  static_cast<int>(shape.size()),
                   boolean,  shape.data(), strides.data(),
                   0};
  Shape selection(KOGRAD_MAX_RANK);
  int rank = 0;
  if (kograd_indexed_shape(nullptr, &x, key.data(), static_cast<int>(key.size()), selection.data(),
                           &rank) != KOGRAD_OK) {
    return trial.shape(trial.budget());
  }
  selection.resize(rank);
  return selection;
}

}  // namespace

void try_along_axis(Trial& trial) {
  const Operator op = draw_operator(trial);
  kograd_scatter_options options = draw_options(trial, 6);
  options.exclude_self = trial.small(2);
  options.no_broadcast = trial.small(3) / 2;
  const bool has_plan = trial.one_in(3);

  Shape shape = trial.shape(trial.budget() >> trial.among({0, 0, 4, 10}));
  const auto rank = static_cast<int>(shape.size());
  const int along = trial.small(std::max(rank, 1));
  Shape selection = shape;
  Shape of_index = shape;
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == along) {
      selection[axis] = 1;
    } else if (options.no_broadcast != 0) {
      selection[axis] = of_index[axis] = shape[axis] - (trial.flip() ? shape[axis] / 3 : 0);
    } else if (trial.one_in(3)) {
      of_index[axis] = 1;
    } else if (trial.one_in(8)) {
      shape[axis] = 1;
    }
  }
  if (rank > 0) {
    selection[along] = of_index[along] =
        trial.extent(trial.budget() / std::max<std::int64_t>(product(selection), 1));
  }
  const std::int64_t axis = trial.spell(along, std::max(rank, 1));
  const DLTensor* index = draw_coordinates(trial, of_index, rank > 0 ? shape[along] : 1);
  const Tensors given(trial, op, shape, selection, options, true);
  const int plan_rank = trial.count_of(shape.size());

  trial.run(has_arithmetic(op, options), [&] {
    if (!has_plan) {
      return call_along_axis(op, given, index, axis, options);
    }
    kograd_scatter_plan* plan = nullptr;
    kograd_status status =
        kograd_scatter_plan_create(nullptr, index, shape.data(), plan_rank, axis, &plan);
    require((status == KOGRAD_OK) == (plan != nullptr), "a plan is null just after an error");
    require(kograd_scatter_plan_bytes(plan) < std::size_t{256} * max_points,
            "a plan's memory follows its entries");
    if (status == KOGRAD_OK) {
      options.plan = plan;
      status = call_along_axis(op, given, nullptr, axis, options);
    }
    kograd_scatter_plan_destroy(plan);
    return status;
  });
}

void try_key(Trial& trial) {
  const Operator op = draw_operator(trial);
  const kograd_scatter_options options = draw_options(trial, 2);
  const Shape shape = trial.shape(trial.budget() >> trial.among({0, 0, 4}));
  const std::vector<kograd_key_item> items = draw_key(trial, shape);
  Shape selection = ask_for_selection(trial, shape, items);
  if (!selection.empty() && trial.one_in(16)) {
    selection[trial.small(static_cast<int>(selection.size()))] ^= 1;  // Perhaps a mask's count
  }
  const Tensors given(trial, op, shape, selection, options, false);
  const kograd_key_item* key = items.data();
  const int count = static_cast<int>(items.size());

  trial.run(has_arithmetic(op, options), [&] {
    switch (op) {
      case Operator::put:
        return kograd_index_put(nullptr, given.x, key, count, given.value, given.out, &options);
      case Operator::put_grad:
        return kograd_index_put_grad(nullptr, key, count, given.out, given.x_grad, given.value_grad,
                                     &options);
      case Operator::take:
        return kograd_index_get(nullptr, given.x, key, count, given.out, &options);
      default:
        return kograd_index_get_grad(nullptr, key, count, given.out, given.x_grad, &options);
    }
  });
}

}  // namespace kograd::fuzz
