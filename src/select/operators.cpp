/// \file
/// The operators that select: check, handle empty rows, hand over to the regimes.
#include "core/call.hpp"
#include "primitives/kokkos_compat.hpp"
#include "select/gpu/gpu.hpp"
#include "select/grad_checks.hpp"
#include "select/host/host.hpp"
#include "select/quantile_shares.hpp"
#include "select/result.hpp"

#include <kograd/impl/entry/median_front_end.hpp>
#include <kograd/impl/entry/quantile_front_end.hpp>

#include <algorithm>
#include <vector>

namespace kograd::impl {

template <class Key>
struct FillEmptyRows {
  RowIndexer rows;
  ResultWriter<Key> result;
  int targets;

  KOKKOS_FUNCTION void operator()(const std::int64_t step) const {
    const RowOffsets row = rows(step);
    result.write_count(row, 0);
    for (int target = 0; target < targets; ++target) {
      result.write_undefined(result.of_target(row, target));
      if (result.wants_positions()) {
        result.write_positions(result.of_target(row, target), {-1, -1});
      }
    }
  }
};

/// Carries part of a long list in a kernel's arguments: a copy from the host's heap may wait.
struct StageTargets {
  static constexpr std::int64_t capacity = 128;

  GradTarget from[capacity];
  GradTarget* to;

  KOKKOS_FUNCTION void operator()(const std::int64_t i) const { to[i] = from[i]; }
};

namespace {

template <class ExecSpace>
void select(Call<ExecSpace>& call, const SelectProblem& problem) {
  if (problem.row_count() == 0) {
    return;
  }
  if (problem.row_length() == 0) {
    with_key_type(problem.type, [&](auto key) {
      using Key = decltype(key);
      Kokkos::parallel_for(
          "kograd::select::empty_rows",
          RangePolicy<ExecSpace>(call.space(), 0, problem.row_count()),
          FillEmptyRows<Key>{problem.rows, ResultWriter<Key>(problem), problem.rule.targets});
    });
  } else if constexpr (runs_on_host<ExecSpace>) {
    select_on_host(call, problem);
  } else {
    select_on_gpu(call, problem);
  }
}

template <class ExecSpace>
const GradTarget* stage_targets(Call<ExecSpace>& call, const std::vector<GradTarget>& targets) {
  const auto size = static_cast<std::int64_t>(targets.size());
  auto* const staged = reinterpret_cast<GradTarget*>(call.staging(size * sizeof(GradTarget)));
  for (std::int64_t first = 0; first < size; first += StageTargets::capacity) {
    const std::int64_t count = std::min(size - first, StageTargets::capacity);
    StageTargets stage{{}, staged + first};
    std::copy_n(targets.begin() + first, count, stage.from);
    Kokkos::parallel_for("kograd::quantile_grad::stage",
                         RangePolicy<ExecSpace>(call.space(), 0, count), stage);
  }
  return staged;
}

template <class ExecSpace>
void differentiate(Call<ExecSpace>& call, const GradProblem& problem) {
  if (problem.row_count() == 0) {
    return;
  }
  check_counts(call, problem);
  const IndexErrorSink errors = call.index_errors(problem.row_length());
  // The regimes check as they go, which is too late for a tensor that must survive an error.
  if (problem.x_grad.add || problem.row_length() == 0) {
    check_pairs(call, problem, errors);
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

}  // namespace

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select(call, make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  for_each_turn(arguments, [&](const SelectProblem& problem) { select(call, problem); });
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  select(call, make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const MedianGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  differentiate(call, make_problem(arguments));
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const QuantileGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  GradProblem problem = make_problem(arguments);
  if (problem.quantiles.is_long() && problem.row_count() != 0) {
    problem.quantiles.many = stage_targets(call, sort_targets(arguments.q));
  }
  differentiate(call, problem);
}

template <class ExecSpace>
void run(const Context<ExecSpace>& context, const KthValueGradArguments& arguments) {
  Call<ExecSpace> call(context, arguments.op);
  differentiate(call, make_problem(arguments));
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
