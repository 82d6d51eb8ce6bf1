/// \file
/// The median operators: check, handle empty rows, hand over to the regimes.
#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "select/gpu/gpu.hpp"
#include "select/grad_rule.hpp"
#include "select/host/host.hpp"
#include "select/result.hpp"

#include <kograd/impl/median_front_end.hpp>

namespace kograd::impl {

template <class Key>
struct FillEmptyRows {
  RowWalk rows;
  ResultWriter<Key> result;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const RowOffsets row = rows(step);
    result.write_undefined(row);
    if (result.wants_positions()) {
      result.write_positions(row, {-1, -1});
    }
  }
};

struct CheckPairs {
  GradProblem problem;
  IndexErrorSink errors;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets row = problem.rows(step);
    check_pair(problem, row, load_pair(problem, row), errors);
  }
};

template <class ExecSpace>
void run_median(const Context<ExecSpace>& context, const MedianArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  const SelectProblem problem = make_problem(arguments);
  if (problem.row_count() == 0) {
    return;
  }
  if (problem.row_length() == 0) {
    with_key_type(problem.type, [&](auto key) {
      using Key = decltype(key);
      Kokkos::parallel_for("kograd::select::empty_rows",
                           RangePolicy<ExecSpace>(call.space(), 0, problem.row_count()),
                           FillEmptyRows<Key>{problem.rows, ResultWriter<Key>(problem)});
    });
  } else if constexpr (runs_on_host<ExecSpace>) {
    select_on_host(call, problem);
  } else {
    select_on_gpu(call, problem);
  }
}

template <class ExecSpace>
void run_median_grad(const Context<ExecSpace>& context, const MedianGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  const GradProblem problem = make_problem(arguments);
  if (problem.row_count() == 0) {
    return;
  }
  const IndexErrorSink errors = call.index_errors(problem.row_length());
  // The regimes check as they go, which is too late for a tensor that must survive an error.
  if (problem.x_grad.add || problem.row_length() == 0) {
    Kokkos::parallel_for("kograd::median_grad::check",
                         RangePolicy<ExecSpace>(call.space(), 0, problem.row_count()),
                         CheckPairs{problem, errors});
    call.report_index_errors();
  }
  if (problem.row_length() == 0) {
    return;
  }
  if constexpr (runs_on_host<ExecSpace>) {
    grad_on_host(call, problem, errors);
  } else {
    grad_on_gpu(call, problem, errors);
  }
  if (!problem.x_grad.add) {
    call.report_index_errors();
  }
}

#define KOGRAD_INSTANTIATE(Space)                                          \
  template void run_median(const Context<Space>&, const MedianArguments&); \
  template void run_median_grad(const Context<Space>&, const MedianGradArguments&);
KOGRAD_FOR_EACH_SPACE(KOGRAD_INSTANTIATE)

}  // namespace kograd::impl
