#include "kron/apply/problem.hpp"

#include "core/error.hpp"
#include "core/overlap.hpp"
#include "core/tensor.hpp"
#include "primitives/number.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace kograd::impl::kron::apply {
namespace {

using Factors = std::vector<KronFactor<Tensor>>;

struct Argument {
  std::string name;
  const Tensor* tensor;

  std::string describe() const { return name + " has shape " + to_string(tensor->shape); }
};

Matrix make_matrix(const Tensor& tensor, const KronFactor<Tensor>& marks,
                   const KronApplyOptions& options) {
  const int row = marks.transpose != options.transpose ? 1 : 0;
  return {tensor.data,         tensor.shape.extents[row], tensor.shape.extents[1 - row],
          tensor.strides[row], tensor.strides[1 - row],   marks.conjugate != options.conjugate};
}

/// Checks the arguments of one call as they are added, and builds its problem.
class Checker {
 public:
  /// The other arguments must match the element type, the rank and the batch size of `out`.
  Checker(const char* op, const Factors& factors, Argument out, const KronApplyOptions& options)
      : op_(op), out_(std::move(out)) {
    const Shape& shape = out_.tensor->shape;
    problem.type = out_.tensor->type;
    check_type();
    if (shape.rank != 1 && shape.rank != 2) {
      refuse(op_, out_.describe() + ", but must have 1 or 2 axes");
    }
    if (options.axis < -shape.rank || options.axis >= shape.rank) {
      refuse(op_,
             "axis " + std::to_string(options.axis) + " is out of range, as " + out_.describe());
    }
    axis_ = (options.axis + shape.rank) % shape.rank;
    problem.batch = shape.rank == 2 ? shape.extents[1 - axis_] : 1;

    if (factors.empty()) {
      refuse(op_, "there must be at least one factor");
    }
    for (const KronFactor<Tensor>& factor : factors) {
      const Argument argument{"factors[" + std::to_string(problem.factors.size()) + "]",
                              &factor.matrix};
      add(argument, inputs_);
      if (factor.matrix.shape.rank != 2) {
        refuse(op_, argument.describe() + ", but must have 2 axes");
      }
      problem.factors.push_back({make_matrix(factor.matrix, factor, options)});
    }
    problem.x_length = product_of(&Matrix::columns);
    problem.out_length = product_of(&Matrix::rows);
  }

  Vectors add_vectors(const Argument& argument, const std::int64_t length, const bool is_output) {
    add(argument, is_output ? outputs_ : inputs_);
    const Tensor& tensor = *argument.tensor;
    check_visited_elements(op_, argument.name.c_str(), tensor.shape);
    Shape wanted = out_.tensor->shape;
    wanted.extents[axis_] = length;
    if (tensor.shape != wanted) {
      const bool sets_batch = argument.tensor == out_.tensor;
      refuse(
          op_,
          argument.describe() + ", but " + describe_factors() +
              (sets_batch ? "" : " and " + out_.name + " " + to_string(out_.tensor->shape)) +
              " need " + to_string(wanted) +
              (wanted.rank == 2 ? ", with the vectors along axis " + std::to_string(axis_) : ""));
    }
    return {tensor.data, tensor.strides[axis_], wanted.rank == 2 ? tensor.strides[1 - axis_] : 0};
  }

  void add_factor_gradient(const std::size_t number, const Tensor& gradient) {
    const Argument argument{"factor_grads[" + std::to_string(number) + "]", &gradient};
    add(argument, outputs_);
    if (gradient.shape != inputs_[number].tensor->shape) {
      refuse(op_, argument.describe() + ", but " + inputs_[number].describe());
    }
  }

  void check_overlap() const {
    std::vector<Argument> others = inputs_;
    for (const Argument& output : outputs_) {
      for (const Argument& other : others) {
        check_no_overlap(op_, {output.name.c_str(), output.tensor},
                         {{other.name.c_str(), other.tensor}});
      }
      others.push_back(output);
    }
  }

  Problem problem{};

 private:
  void check_type() const {
    const DType component = component_of(problem.type);
    if (component != DType::f32 && component != DType::f64) {
      refuse(op_, "the elements must be float, double or complex");
    }
    if (!compiles_any_of(problem.type)) {
      refuse(op_, "this element type is not in this build; add it to KOGRAD_TYPES");
    }
  }

  void add(const Argument& argument, std::vector<Argument>& list) const {
    if (argument.tensor->type != problem.type) {
      refuse(op_, argument.name + " and " + out_.name + " must have one element type");
    }
    check_tensor(op_, argument.name.c_str(), *argument.tensor);
    list.push_back(argument);
  }

  /// Lists the shapes of the factors after any transposes.
  std::string describe_factors() const {
    std::string text = "the factors";
    for (const Factor& factor : problem.factors) {
      text += &factor == problem.factors.data() ? " " : ", ";
      text += to_string(Shape{2, {factor.values.rows, factor.values.columns}});
    }
    return text;
  }

  std::int64_t product_of(std::int64_t Matrix::*const extent) const {
    std::int64_t product = 1;
    bool overflows = false;
    for (const Factor& factor : problem.factors) {
      if (factor.values.*extent == 0) {
        return 0;
      }
      overflows |= __builtin_mul_overflow(product, factor.values.*extent, &product);
    }
    if (overflows) {
      refuse(op_, describe_factors() + " give an extent that overflows 64 bits");
    }
    return product;
  }

  const char* op_;
  Argument out_;
  int axis_ = 0;
  std::vector<Argument> inputs_;  ///< The factors come first.
  std::vector<Argument> outputs_;
};

}  // namespace

bool has_gradients(const std::vector<Factor>& factors) {
  return std::any_of(factors.begin(), factors.end(),
                     [](const Factor& factor) { return factor.has_gradient(); });
}

std::vector<Factor> adjoints(const std::vector<Factor>& factors) {
  std::vector<Factor> result;
  result.reserve(factors.size());
  for (const Factor& factor : factors) {
    result.push_back({factor.values.adjoint()});
  }
  return result;
}

Problem make_problem(const KronApplyArguments& arguments) {
  const Argument out{"out", &arguments.out};
  Checker checker(forward_op, arguments.factors, out, arguments.options);
  Problem& problem = checker.problem;
  problem.out = checker.add_vectors(out, problem.out_length, true);
  problem.x = checker.add_vectors({"x", &arguments.x}, problem.x_length, false);
  checker.check_overlap();
  return problem;
}

Problem make_problem(const KronApplyGradArguments& arguments) {
  const Argument out_grad{"out_grad", &arguments.out_grad};
  Checker checker(gradient_op, arguments.factors, out_grad, arguments.options);
  Problem& problem = checker.problem;
  problem.out = checker.add_vectors(out_grad, problem.out_length, false);
  if (arguments.x) {
    problem.x = checker.add_vectors({"x", &*arguments.x}, problem.x_length, false);
  }
  if (arguments.x_grad.store != Gradient::Store::skip) {
    problem.x_grad =
        checker.add_vectors({"x_grad", &arguments.x_grad.tensor}, problem.x_length, true);
    problem.add = arguments.x_grad.store == Gradient::Store::add;
  }

  const std::size_t count = arguments.factor_grads.size();
  if (count != 0 && count != arguments.factors.size()) {
    refuse(gradient_op, "factors has " + std::to_string(arguments.factors.size()) +
                            " entries, but factor_grads has " + std::to_string(count));
  }
  for (std::size_t number = 0; number < count; ++number) {
    const Gradient& gradient = arguments.factor_grads[number];
    if (gradient.store == Gradient::Store::skip) {
      continue;
    }
    if (!arguments.x) {
      refuse(gradient_op, "x may be none only if no factor's gradient is wanted");
    }
    checker.add_factor_gradient(number, gradient.tensor);
    Factor& factor = problem.factors[number];
    factor.gradient = make_matrix(gradient.tensor, arguments.factors[number], arguments.options);
    factor.add = gradient.store == Gradient::Store::add;
  }
  checker.check_overlap();

  if (!has_gradients(problem.factors)) {
    return {problem.type,     adjoints(problem.factors),
            problem.batch,    problem.out_length,
            problem.x_length, problem.out,
            problem.x_grad,   {},
            problem.add};
  }
  return problem;
}

}  // namespace kograd::impl::kron::apply
