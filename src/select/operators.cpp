/// \file
/// The entry points of the selection operators and their gradients. Each checks its arguments,
/// deals with empty rows, and hands the rest to the regimes through `dispatch`.
#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "select/dispatch.hpp"
#include "select/grad_checks.hpp"
#include "select/quantile_gradient.hpp"
#include "select/result.hpp"

#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>

#include <algorithm>
#include <vector>

namespace kograd::impl {
namespace select {

template <class Key>
struct FillEmptyRows {
  RowIndexer rows;
  ResultWriter<Key> result;
  int queries;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const RowOffsets row = rows(step);
    result.write_count(row, 0);
    for (int query = 0; query < queries; ++query) {
      result.write_undefined(result.of_query(row, query));
      if (result.wants_positions()) {
        result.write_positions(result.of_query(row, query), {-1, -1});
      }
    }
  }
};

/// Copies part of a long list of quantiles to the device inside a kernel's arguments, because a
/// copy from the host's heap may wait for the device.
struct StageQueries {
  static constexpr std::int64_t capacity = 128;

  GradQuery from[capacity];
  GradQuery* to;

  KOKKOS_FUNCTION void operator()(const std::int64_t i) const { to[i] = from[i]; }
};

namespace {

template <class ExecSpace>
void forward(Call<ExecSpace>& call, const SelectProblem& problem) {
  if (problem.row_count() == 0) {
    return;
  }
  if (problem.row_length() == 0) {
    with_key_type(problem.type, [&](auto key) {
      using Key = decltype(key);
      Kokkos::parallel_for(
          "kograd::select::empty_rows",
          RangePolicy<ExecSpace>(call.space(), 0, problem.row_count()),
          FillEmptyRows<Key>{problem.rows, ResultWriter<Key>(problem), problem.rule.queries});
    });
  } else {
    dispatch(call, problem);
  }
}

template <class ExecSpace>
const GradQuery* stage_queries(Call<ExecSpace>& call, const std::vector<GradQuery>& queries) {
  const auto size = static_cast<std::int64_t>(queries.size());
  auto* const staged = reinterpret_cast<GradQuery*>(call.staging(size * sizeof(GradQuery)));
  for (std::int64_t first = 0; first < size; first += StageQueries::capacity) {
    const std::int64_t count = std::min(size - first, StageQueries::capacity);
    StageQueries stage{{}, staged + first};
    std::copy_n(queries.begin() + first, count, stage.from);
    Kokkos::parallel_for("kograd::quantile_grad::stage",
                         RangePolicy<ExecSpace>(call.space(), 0, count), stage);
  }
  return staged;
}

template <class ExecSpace>
void backward(Call<ExecSpace>& call, const GradProblem& problem) {
  if (problem.row_count() == 0) {
    return;
  }
  check_counts(call, problem);
  const IndexErrorSink errors = call.index_errors(problem.row_length());
  // The regimes check the positions while they write. That is too late for a gradient that is added
  // to a tensor, which an error must leave unchanged.
  if (problem.x_grad.add || problem.row_length() == 0) {
    check_pairs(call, problem, errors);
    call.report_index_errors();
  }
  if (problem.row_length() == 0) {
    return;
  }
  dispatch(call, problem, errors);
  if (!problem.x_grad.add) {
    call.report_index_errors();
  }
}

}  // namespace
}  // namespace select

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::forward(call, select::make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::for_each_query_batch(
      arguments, [&](const select::SelectProblem& problem) { select::forward(call, problem); });
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::forward(call, select::make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::backward(call, select::make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::GradProblem problem = select::make_problem(arguments);
  if (problem.quantiles.is_long() && problem.row_count() != 0) {
    problem.quantiles.many = select::stage_queries(call, select::sort_queries(arguments.q));
  }
  select::backward(call, problem);
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select::backward(call, select::make_problem(arguments));
}

#define KOGRAD_INSTANTIATE(Space)                                         \
  template void run(const Context<Space>&, const MedianArguments&);       \
  template void run(const Context<Space>&, const QuantileArguments&);     \
  template void run(const Context<Space>&, const KthValueArguments&);     \
  template void run(const Context<Space>&, const MedianGradArguments&);   \
  template void run(const Context<Space>&, const QuantileGradArguments&); \
  template void run(const Context<Space>&, const KthValueGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
