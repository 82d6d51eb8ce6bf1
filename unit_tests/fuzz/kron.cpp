/// \file
/// Calls of kron and kron_apply.
#include "fuzz/trial.hpp"

#include <algorithm>
#include <utility>

namespace kograd::fuzz {
namespace {

/// A gradient, which may be skipped, overwritten or added to.
const DLTensor* draw_gradient(Trial& trial, const DLDataType type, const Shape& shape,
                              std::int32_t& is_added) {
  is_added = trial.small(2);
  return trial.one_in(4) ? nullptr : trial.output(type, shape, is_added != 0);
}

/// An input that not every gradient reads.
const DLTensor* draw_input(Trial& trial, const DLDataType type, const Shape& shape) {
  return trial.one_in(16) ? nullptr : trial.input(type, shape);
}

std::int64_t rest_of(const std::int64_t budget, const std::int64_t taken) {
  return budget / std::max<std::int64_t>(taken, 1);
}

}  // namespace

void try_kron(Trial& trial) {
  const DLDataType type = trial.any_type();
  Shape of_x = trial.shape(trial.budget() >> trial.among({0, 3, 7}));
  Shape of_y = trial.shape(rest_of(trial.budget(), product(of_x)));
  if (trial.flip()) {
    std::swap(of_x, of_y);
  }
  Shape of_out(std::max(of_x.size(), of_y.size()), 1);
  for (const Shape* factor : {&of_x, &of_y}) {
    std::transform(factor->rbegin(), factor->rend(), of_out.rbegin(), of_out.rbegin(),
                   [](const std::int64_t a, const std::int64_t b) {
                     return product({a, b});
                   });
  }
  auto options = trial.options<kograd_kron_options>();
  const DLTensor* x = draw_input(trial, type, of_x);
  const DLTensor* y = draw_input(trial, type, of_y);
  if (trial.flip()) {
    const DLTensor* out = trial.output(type, of_out);
    trial.run(true, [&] { return kograd_kron(nullptr, x, y, out, &options); });
    return;
  }
  const DLTensor* out_grad = trial.input(type, of_out);
  const DLTensor* x_grad = draw_gradient(trial, type, of_x, options.add_to_x_grad);
  const DLTensor* y_grad = draw_gradient(trial, type, of_y, options.add_to_y_grad);
  trial.run(true,
            [&] { return kograd_kron_grad(nullptr, x, y, out_grad, x_grad, y_grad, &options); });
}

void try_kron_apply(Trial& trial) {
  const DLDataType type = trial.among<DLDataType>(
      {{kDLFloat, 32, 1}, float64, {kDLComplex, 64, 1}, {kDLComplex, 128, 1}});
  const bool is_backward = trial.flip();
  auto options = trial.options<kograd_kron_apply_options>();
  options.axis = static_cast<std::int32_t>(trial.spell(trial.small(2), 2));
  options.transpose = trial.small(2);
  options.conjugate = trial.small(2);

  // Each element takes about as many multiplications as a factor has columns.
  const std::int64_t budget = std::min<std::int64_t>(trial.budget(), 1 << 15);
  std::vector<kograd_kron_factor> factors(trial.one_in(16) ? trial.small(70) : 1 + trial.small(4));
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  for (kograd_kron_factor& factor : factors) {
    const std::int64_t longest = trial.among({4, 9, 20, 150});
    Shape shape{trial.extent(std::min(longest, rest_of(budget, rows))),
                trial.extent(std::min(longest, rest_of(budget, columns)))};
    rows = product({rows, shape[0]});
    columns = product({columns, shape[1]});
    factor.transpose = trial.small(2);
    factor.conjugate = trial.small(2);
    if (factor.transpose != options.transpose) {
      std::swap(shape[0], shape[1]);
    }
    factor.matrix = trial.input(type, shape);
    factor.grad = is_backward ? draw_gradient(trial, type, shape, factor.add_to_grad) : nullptr;
  }
  Shape of_x{columns};
  Shape of_out{rows};
  if (!trial.one_in(4)) {
    const std::int64_t batch = trial.extent(rest_of(budget, std::max(rows, columns)));
    for (Shape* shape : {&of_x, &of_out}) {
      shape->insert(options.axis % 2 == 0 ? shape->end() : shape->begin(), batch);
    }
  }
  const int count = trial.count_of(factors.size());
  const DLTensor* x = draw_input(trial, type, of_x);
  if (!is_backward) {
    const DLTensor* out = trial.output(type, of_out);
    trial.run(true,
              [&] { return kograd_kron_apply(nullptr, factors.data(), count, x, out, &options); });
    return;
  }
  const DLTensor* out_grad = trial.input(type, of_out);
  const DLTensor* x_grad = draw_gradient(trial, type, of_x, options.add_to_x_grad);
  trial.run(true, [&] {
    return kograd_kron_apply_grad(nullptr, factors.data(), count, x, out_grad, x_grad, &options);
  });
}

}  // namespace kograd::fuzz
