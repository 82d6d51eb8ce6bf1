#include "core/error.hpp"
#include "core/tensor.hpp"
#include "select/option_checks.hpp"
#include "select/problem.hpp"
#include "select/reduction.hpp"

#include <algorithm>
#include <optional>

namespace kograd::impl::select {
namespace {

/// The tensors of a gradient, for any of the operators. Those that the operator lacks are null.
struct GradOperands {
  const char* op;
  const Tensor& index;
  const Tensor& out_grad;
  const Gradient& x_grad;
  const Axes& axes;
  bool has_pairs = true;
  bool evenly = false;
  const Tensor* x = nullptr;
  MissingData missing{};
  const Quantiles* q = nullptr;
  const Tensor* count = nullptr;
};

/// Returns nothing if the gradient is not wanted.
std::optional<Reduction> check_operands(const GradOperands& given) {
  const char* const op = given.op;
  const Tensor& x_grad = given.x_grad.tensor;
  const NamedTensor out_grad{"out_grad", &given.out_grad};
  const bool wanted = given.x_grad.store != Gradient::Store::skip;
  check_tensor(op, "out_grad", given.out_grad);
  check_index(op, given.index, out_grad, given.has_pairs);
  if (!wanted && given.x == nullptr) {
    return {};
  }
  const NamedTensor shaped =
      given.x != nullptr ? NamedTensor{"x", given.x} : NamedTensor{"x_grad", &x_grad};
  const Reduction reduction(op, shaped, given.axes, out_grad, given.q);
  if (!wanted) {
    return {};
  }
  check_tensor(op, "x_grad", x_grad);
  if (x_grad.shape != shaped.tensor->shape) {
    refuse(op, "x_grad has shape " + to_string(x_grad.shape) + ", but x has " +
                   to_string(shaped.tensor->shape));
  }
  if (given.evenly && given.x == nullptr) {
    refuse(op, "x is none, but sharing the gradient evenly reads it; pass x or Ties::indexed");
  }
  if (given.count != nullptr) {
    reduction.check_count(op, *given.count);
  }
  check_no_overlap(op, {"x_grad", &x_grad},
                   {{"x", given.x},
                    {"index", &given.index},
                    out_grad,
                    {"mask", if_present(given.missing.mask)},
                    {"count", given.count}});
  return reduction;
}

GradProblem describe_rows(const GradOperands& given) {
  const std::optional<Reduction> reduction = check_operands(given);
  if (!reduction) {
    return {};
  }
  const Tensor& x_grad = given.x_grad.tensor;
  const CheckedMissing checked(given.op, given.missing, x_grad);
  // A tensor that is not read gets zero strides, so that it does not keep axes from being merged.
  const Tensor x = given.evenly ? *given.x : Tensor{};
  const Tensor mask = given.evenly ? checked.mask : Tensor{};
  const Tensor count = given.count != nullptr ? *given.count : Tensor{};
  const ByQuery out_grad(given.out_grad, given.q);
  const ByQuery index(given.index, given.q);
  IndexerBuilder<grad_row_operands> rows;
  IndexerBuilder<grad_element_operands> elements;
  reduction->visit(
      [&](const std::int64_t extent, const int axis, const int out_axis,
          const std::int64_t weight) {
        rows.add(extent, {x_grad.strides[axis], x.strides[axis], out_grad.first.strides[out_axis],
                          index.first.strides[out_axis], given.has_pairs ? 2 * weight : weight,
                          mask.strides[axis], count.strides[out_axis]});
      },
      [&](const std::int64_t extent, const int axis, std::int64_t /*weight*/) {
        elements.add(extent, {x_grad.strides[axis], x.strides[axis], mask.strides[axis]});
      });
  const bool add = given.x_grad.store == Gradient::Store::add;
  GradProblem problem{x.data,
                      given.out_grad.data,
                      static_cast<const std::int64_t*>(given.index.data),
                      given.has_pairs ? given.index.strides[given.out_grad.shape.rank] : 0,
                      {x_grad.data, x_grad.type, size_of(x_grad.type), add},
                      given.evenly,
                      false,
                      rows.following(grad_row_x_grad),
                      elements.in_order(),
                      elements.following(grad_x_grad),
                      given.evenly ? checked.missing : Missing{}};
  problem.quantiles.valid = static_cast<const std::int64_t*>(count.data);
  problem.quantiles.out_grad_stride = out_grad.stride;
  problem.quantiles.index_stride = index.stride;
  return problem;
}

bool shares_evenly(const MedianOptions& options, const Axes& axes) {
  if (options.ties == Ties::automatic) {
    return options.mode != Mode::min || axes.size() != 1;
  }
  return options.ties == Ties::evenly;
}

}  // namespace

GradProblem make_problem(const MedianGradArguments& arguments) {
  check_options(arguments.op, arguments.options);
  GradOperands given{arguments.op, arguments.index, arguments.out_grad, arguments.x_grad,
                     arguments.axes};
  given.evenly = shares_evenly(arguments.options, arguments.axes);
  given.x = if_present(arguments.x);
  given.missing = arguments.missing;
  GradProblem problem = describe_rows(given);
  problem.both_middles = arguments.options.mode == Mode::avg;
  return problem;
}

GradProblem make_problem(const QuantileGradArguments& arguments) {
  const char* const op = arguments.op;
  check_quantiles(op, arguments.q, arguments.options);
  const bool is_linear = arguments.options.method == Method::linear;
  if (is_linear && !is_floating(arguments.out_grad.type)) {
    refuse(op, "method linear gives fractions, so integers have no gradient under it");
  }
  if (is_linear && arguments.skip_nan && !arguments.count) {
    refuse(op, "count is none, but the weights of method linear depend on it");
  }
  GradOperands given{op, arguments.index, arguments.out_grad, arguments.x_grad, arguments.axes};
  given.q = &arguments.q;
  given.count = if_present(arguments.count);
  GradProblem problem = describe_rows(given);
  GradQuantiles& quantiles = problem.quantiles;
  quantiles.size = static_cast<std::int64_t>(arguments.q.values().size());
  quantiles.is_linear = is_linear;
  if (!quantiles.is_long()) {
    const std::vector<GradQuery> queries = sort_queries(arguments.q);
    std::copy(queries.begin(), queries.end(), quantiles.few);
  }
  return problem;
}

GradProblem make_problem(const KthValueGradArguments& arguments) {
  return describe_rows({arguments.op, arguments.index, arguments.out_grad, arguments.x_grad,
                        arguments.axes, /*has_pairs=*/false});
}

std::vector<GradQuery> sort_queries(const Quantiles& q) {
  std::vector<GradQuery> queries;
  queries.reserve(q.values().size());
  for (const double value : q.values()) {
    queries.push_back({value, static_cast<std::int64_t>(queries.size())});
  }
  std::sort(queries.begin(), queries.end(), [](const GradQuery& a, const GradQuery& b) {
    return a.q < b.q || (a.q == b.q && a.number < b.number);
  });
  return queries;
}

}  // namespace kograd::impl::select
