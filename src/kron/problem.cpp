#include "kron/problem.hpp"

#include "core/error.hpp"
#include "core/overlap.hpp"
#include "core/tensor.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

namespace kograd::impl::kron {
namespace {

/// The arguments of a call that belong to x, or to y. One of `values` and `gradient` may be null.
struct Operand {
  const char* name;
  const char* gradient_name;
  const Tensor* values;
  const Tensor* gradient = nullptr;
  bool add = false;

  const Shape& shape() const { return (values != nullptr ? values : gradient)->shape; }

  std::string describe() const {
    return (values != nullptr ? name : gradient_name) + (" " + to_string(shape()));
  }

  /// Axes are counted from the last, because the factor of lower rank gets axes of extent 1 in
  /// front.
  std::int64_t extent_from_last(const int axis) const {
    return axis < shape().rank ? shape().extents[shape().rank - 1 - axis] : 1;
  }
};

std::int64_t stride_from_last(const Tensor* tensor, const int axis) {
  return tensor != nullptr ? tensor->strides[tensor->shape.rank - 1 - axis] : 0;
}

void check_operand(const char* op, const Operand& operand) {
  if (operand.values != nullptr) {
    check_tensor(op, operand.name, *operand.values);
  }
  if (operand.gradient != nullptr) {
    check_tensor(op, operand.gradient_name, *operand.gradient);
    if (operand.gradient->shape != operand.shape()) {
      refuse(op, operand.gradient_name + (" has shape " + to_string(operand.gradient->shape)) +
                     ", but " + operand.name + " has shape " + to_string(operand.shape()));
    }
  }
}

void check_shapes(const char* op, const Operand& x, const Operand& y, const NamedTensor out) {
  check_operand(op, x);
  check_operand(op, y);
  check_tensor(op, out.name, *out.tensor);
  check_visited_elements(op, out.name, out.tensor->shape);
  Shape product{std::max(x.shape().rank, y.shape().rank)};
  bool overflows = false;
  for (int axis = 0; axis < product.rank; ++axis) {
    overflows |= __builtin_mul_overflow(x.extent_from_last(axis), y.extent_from_last(axis),
                                        &product.extents[product.rank - 1 - axis]);
  }
  if (overflows || product != out.tensor->shape) {
    refuse(op, out.name + (" has shape " + to_string(out.tensor->shape)) + ", but " + x.describe() +
                   " and " + y.describe() + " give " +
                   (overflows ? "an extent that overflows 64 bits" : to_string(product)));
  }
}

/// In `out`, each element of x stands for a whole copy of y. So `block` is y if `operand` is x, and
/// null otherwise.
Factor make_factor(const Operand& operand, const Operand* block, const Tensor& out) {
  IndexerBuilder<3> builder;
  for (int axis = 0; axis < operand.shape().rank; ++axis) {
    const std::int64_t steps = block != nullptr ? block->extent_from_last(axis) : 1;
    builder.add(operand.extent_from_last(axis),
                {{stride_from_last(&out, axis) * steps, stride_from_last(operand.values, axis),
                  stride_from_last(operand.gradient, axis)}});
  }
  return {builder.following(in_out), operand.values != nullptr ? operand.values->data : nullptr,
          operand.gradient != nullptr ? operand.gradient->data : nullptr, operand.add};
}

/// Makes the factor along which `out` has its least stride the inner one.
Problem arrange(const Operand& x, const Operand& y, const Tensor& out) {
  const auto least_stride = [](const Factor& factor) {
    const std::int64_t stride = factor.indexer.run_stride(in_out);
    return stride != 0 ? stride : std::numeric_limits<std::int64_t>::max();
  };
  Problem problem{out.type, out.data, make_factor(y, nullptr, out), make_factor(x, &y, out)};
  if (least_stride(problem.outer) < least_stride(problem.inner)) {
    std::swap(problem.inner, problem.outer);
  }
  return problem;
}

Operand make_operand(const char* name, const char* gradient_name,
                     const std::optional<Tensor>& values, const Gradient& gradient,
                     const Gradient& other_gradient) {
  const bool is_wanted = gradient.store != Gradient::Store::skip;
  if (!values && (!is_wanted || other_gradient.store != Gradient::Store::skip)) {
    refuse(gradient_op,
           name + std::string(" may be none only if just ") + gradient_name + " is wanted");
  }
  return {name, gradient_name, values ? &*values : nullptr, is_wanted ? &gradient.tensor : nullptr,
          gradient.store == Gradient::Store::add};
}

/// Drops the gradient of `factor` if it would not change. Without that gradient, nothing reads the
/// values of `other`.
void drop_needless_work(Factor& factor, Factor& other) {
  if (factor.indexer.size == 0 || (factor.add && other.indexer.size == 0)) {
    factor.gradient = nullptr;
  }
  if (factor.gradient == nullptr) {
    other.values = nullptr;
  }
}

}  // namespace

Problem make_problem(const KronArguments& arguments) {
  const Operand x{"x", nullptr, &arguments.x};
  const Operand y{"y", nullptr, &arguments.y};
  const NamedTensor out{"out", &arguments.out};
  check_shapes(forward_op, x, y, out);
  check_no_overlap(forward_op, out, {{x.name, x.values}, {y.name, y.values}});
  return arrange(x, y, arguments.out);
}

Problem make_problem(const KronGradArguments& arguments) {
  const Operand x = make_operand("x", "x_grad", arguments.x, arguments.x_grad, arguments.y_grad);
  const Operand y = make_operand("y", "y_grad", arguments.y, arguments.y_grad, arguments.x_grad);
  const NamedTensor out_grad{"out_grad", &arguments.out_grad};
  check_shapes(gradient_op, x, y, out_grad);
  if (x.gradient != nullptr) {
    check_no_overlap(
        gradient_op, {x.gradient_name, x.gradient},
        {{x.name, x.values}, {y.name, y.values}, out_grad, {y.gradient_name, y.gradient}});
  }
  if (y.gradient != nullptr) {
    check_no_overlap(gradient_op, {y.gradient_name, y.gradient},
                     {{x.name, x.values}, {y.name, y.values}, out_grad});
  }
  Problem problem = arrange(x, y, arguments.out_grad);
  drop_needless_work(problem.inner, problem.outer);
  drop_needless_work(problem.outer, problem.inner);
  return problem;
}

}  // namespace kograd::impl::kron
