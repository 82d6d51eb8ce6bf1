/// \file
/// Kernels that only check a gradient's `index` and `count`, and report the entries that are out of
/// range.
#pragma once

#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "select/quantile_gradient.hpp"

#include <cstdint>

namespace kograd::impl::select {

struct CheckPairs {
  GradProblem problem;
  IndexErrorSink errors;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets first = problem.rows(step);
    for (std::int64_t query = 0; query < max<std::int64_t>(problem.quantiles.size, 1); ++query) {
      const GradRowOffsets row = row_of_query(problem, first, query);
      check_pair(problem, row, load_pair(problem, row), errors);
    }
  }
};

struct CheckCounts {
  StridedIndexer<grad_row_operands> rows;
  const std::int64_t* valid;
  IndexErrorSink errors;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const GradRowOffsets row = rows(step);
    const std::int64_t count = valid[row[grad_row_valid]];
    if (count < 0 || count > errors.extent) {
      errors.report(row[grad_row_entry] / 2, count);
    }
  }
};

/// Does nothing if the problem has no count.
template <class ExecSpace>
void check_counts(Call<ExecSpace>& call, const GradProblem& problem) {
  const RangePolicy<ExecSpace> rows(call.space(), 0, problem.row_count());
  if (problem.quantiles.valid != nullptr) {
    IndexErrorSink count_errors = call.index_errors(problem.row_length());
    count_errors.origin.is_valid_count = true;
    Kokkos::parallel_for("kograd::quantile_grad::check_counts", rows,
                         CheckCounts{problem.rows, problem.quantiles.valid, count_errors});
  }
}

template <class ExecSpace>
void check_pairs(Call<ExecSpace>& call, const GradProblem& problem, const IndexErrorSink& errors) {
  Kokkos::parallel_for("kograd::median_grad::check",
                       RangePolicy<ExecSpace>(call.space(), 0, problem.row_count()),
                       CheckPairs{problem, errors});
}

}  // namespace kograd::impl::select
