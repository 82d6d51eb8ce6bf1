#include "select/problem.hpp"

#include "core/axes.hpp"
#include "core/error.hpp"
#include "core/overlap.hpp"
#include "core/tensor.hpp"

#include <optional>

namespace kograd::impl {
namespace {

const Tensor* if_present(const std::optional<Tensor>& tensor) {
  return tensor ? &*tensor : nullptr;
}

void check_options(const char* op, const MedianOptions& options) {
  if (options.mode != Mode::avg && options.mode != Mode::min) {
    refuse(op, "mode " + std::to_string(static_cast<int>(options.mode)) + " is not avg or min");
  }
  if (options.ties < Ties::automatic || options.ties > Ties::evenly) {
    refuse(op, "ties " + std::to_string(static_cast<int>(options.ties)) +
                   " is not automatic, indexed or evenly");
  }
}

/// The axes of a tensor, split into kept and reduced, with a result that has been checked for it.
class Reduction {
 public:
  Reduction(const char* op, const NamedTensor x, const Axes& axes, const NamedTensor result)
      : shape_(x.tensor->shape) {
    check_tensor(op, x.name, *x.tensor);
    check_tensor(op, result.name, *result.tensor);
    reduced_ = resolve_axes(op, axes, shape_);
    keepdim_ = result.tensor->shape.rank == shape_.rank;
    if (result.tensor->shape != reduce_shape(shape_, reduced_, keepdim_)) {
      refuse(op, result.name + (" has shape " + to_string(result.tensor->shape)) + ", but " +
                     x.name + " " + to_string(shape_) + " and these axes give " +
                     to_string(reduce_shape(shape_, reduced_, false)) + ", or " +
                     to_string(reduce_shape(shape_, reduced_, true)) + " with keepdim");
    }
  }

  /// Calls `kept(extent, axis, result_axis, weight)` or `reduced(extent, axis, weight)` for each
  /// axis from the last. `weight` is the axis's stride in a row-major count of its kind.
  template <class Kept, class Reduced>
  void visit(const Kept& kept, const Reduced& reduced) const {
    int result_axis = reduce_shape(shape_, reduced_, keepdim_).rank;
    std::int64_t rows = 1;
    std::int64_t positions = 1;
    for (int axis = shape_.rank - 1; axis >= 0; --axis) {
      const std::int64_t extent = shape_.extents[axis];
      if (reduced_[axis]) {
        reduced(extent, axis, positions);
        positions *= extent;
        result_axis -= keepdim_ ? 1 : 0;
      } else {
        kept(extent, axis, --result_axis, rows);
        rows *= extent;
      }
    }
  }

 private:
  Shape shape_;
  AxisSet reduced_;
  bool keepdim_;
};

void check_index(const char* op, const Tensor& index, const NamedTensor result) {
  check_tensor(op, "index", index, max_axes);
  Shape wanted = result.tensor->shape;
  wanted.extents[wanted.rank++] = 2;
  if (index.shape != wanted) {
    refuse(op, "index has shape " + to_string(index.shape) + ", but " + result.name + " " +
                   to_string(result.tensor->shape) + " needs " + to_string(wanted));
  }
}

bool shares_evenly(const MedianOptions& options, const Axes& axes) {
  if (options.ties == Ties::automatic) {
    return options.mode != Mode::min || axes.size() != 1;
  }
  return options.ties == Ties::evenly;
}

}  // namespace

SelectProblem make_problem(const MedianArguments& arguments) {
  const char* const op = arguments.op;
  const Tensor& x = arguments.x;
  const Tensor& out = arguments.out;
  check_options(op, arguments.options);
  const Reduction reduction(op, {"x", &x}, arguments.axes, {"out", &out});
  if (arguments.index) {
    check_index(op, *arguments.index, {"out", &out});
  }
  check_no_overlap(op, {"out", &out}, {{"x", &x}});
  check_no_overlap(op, {"index", if_present(arguments.index)}, {{"x", &x}, {"out", &out}});
  if (!is_floating(x.type) && element_count(x.shape) == 0 && element_count(out.shape) != 0) {
    refuse(op, "the rows of x " + to_string(x.shape) + " are empty, and integers have no NaN");
  }

  const Tensor index = arguments.index.value_or(Tensor{});
  WalkBuilder<row_operands> rows;
  WalkBuilder<element_operands> elements;
  reduction.visit(
      [&](const std::int64_t extent, const int axis, const int out_axis, std::int64_t /*weight*/) {
        rows.add(extent, {x.strides[axis], out.strides[out_axis], index.strides[out_axis]});
      },
      [&](const std::int64_t extent, const int axis, const std::int64_t weight) {
        elements.add(extent, {x.strides[axis], weight});
      });
  return {x.data,
          out.data,
          static_cast<std::int64_t*>(index.data),
          index.strides[out.shape.rank],
          x.type,
          out.type,
          {arguments.skip_nan,
           arguments.options.mode == Mode::avg ? Method::midpoint : Method::lower,
           1,
           {0.5}},
          rows.following(row_x),
          elements.in_order(),
          elements.following(element_x)};
}

GradProblem make_problem(const MedianGradArguments& arguments) {
  const char* const op = arguments.op;
  const Tensor& index = arguments.index;
  const Tensor& out_grad = arguments.out_grad;
  const Tensor& x_grad = arguments.x_grad.tensor;
  const bool wanted = arguments.x_grad.store != Gradient::Store::skip;
  check_options(op, arguments.options);
  check_tensor(op, "out_grad", out_grad);
  check_index(op, index, {"out_grad", &out_grad});
  if (!wanted && !arguments.x) {
    return {};
  }
  const NamedTensor shaped =
      arguments.x ? NamedTensor{"x", &*arguments.x} : NamedTensor{"x_grad", &x_grad};
  const Reduction reduction(op, shaped, arguments.axes, {"out_grad", &out_grad});
  if (!wanted) {
    return {};
  }
  check_tensor(op, "x_grad", x_grad);
  if (x_grad.shape != shaped.tensor->shape) {
    refuse(op, "x_grad has shape " + to_string(x_grad.shape) + ", but x has " +
                   to_string(shaped.tensor->shape));
  }
  const bool evenly = shares_evenly(arguments.options, arguments.axes);
  if (evenly && !arguments.x) {
    refuse(op, "x is none, but sharing the gradient evenly reads it; pass x or Ties::indexed");
  }
  check_no_overlap(op, {"x_grad", &x_grad},
                   {{"x", if_present(arguments.x)}, {"index", &index}, {"out_grad", &out_grad}});

  // An x that is not read must not keep axes from merging.
  const Tensor x = evenly ? *arguments.x : Tensor{};
  WalkBuilder<grad_row_operands> rows;
  WalkBuilder<grad_element_operands> elements;
  reduction.visit(
      [&](const std::int64_t extent, const int axis, const int out_axis,
          const std::int64_t weight) {
        rows.add(extent, {x_grad.strides[axis], x.strides[axis], out_grad.strides[out_axis],
                          index.strides[out_axis], weight});
      },
      [&](const std::int64_t extent, const int axis, std::int64_t /*weight*/) {
        elements.add(extent, {x_grad.strides[axis], x.strides[axis]});
      });
  const bool add = arguments.x_grad.store == Gradient::Store::add;
  return {x.data,
          out_grad.data,
          static_cast<const std::int64_t*>(index.data),
          index.strides[out_grad.shape.rank],
          {x_grad.data, x_grad.type, size_of(x_grad.type), add},
          evenly,
          arguments.options.mode == Mode::avg,
          rows.following(grad_row_x_grad),
          elements.in_order(),
          elements.following(grad_x_grad)};
}

}  // namespace kograd::impl
