#include "select/problem.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"
#include "select/option_checks.hpp"
#include "select/reduction.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace kograd::impl::select {
namespace {

/// The tensors of a selection, for any of the operators.
struct Operands {
  const char* op;
  const Tensor& x;
  const Tensor& out;
  const std::optional<Tensor>& index;
  const Axes& axes;
  const MissingData& missing;
  const std::optional<Tensor>& count;
  const Quantiles* q = nullptr;
  bool has_pairs = true;

  bool handles_missing_data() const { return missing.fill || missing.mask || count; }
};

Reduction check_operands(const Operands& given, const bool skip_nan) {
  const char* const op = given.op;
  const NamedTensor x{"x", &given.x};
  const NamedTensor out{"out", &given.out};
  const NamedTensor index{"index", if_present(given.index)};
  const NamedTensor mask{"mask", if_present(given.missing.mask)};
  if (!skip_nan && given.handles_missing_data()) {
    refuse(op, "a fill value, a mask and a count are for the operators that skip NaNs");
  }
  const Reduction reduction(op, x, given.axes, out, given.q);
  if (given.index) {
    check_index(op, *given.index, out, given.has_pairs);
  }
  if (given.count) {
    reduction.check_count(op, *given.count);
  }
  check_no_overlap(op, out, {x, mask});
  check_no_overlap(op, index, {x, out, mask});
  check_no_overlap(op, {"count", if_present(given.count)}, {x, out, index, mask});
  return reduction;
}

SelectProblem describe_rows(const Operands& given, const Reduction& reduction, const RankRule& rule,
                            const std::optional<WholeRows> whole) {
  const Tensor& x = given.x;
  const bool is_empty = whole ? whole->row_length == 0 : element_count(x.shape) == 0;
  if (!is_floating(x.type) && !given.handles_missing_data() && is_empty &&
      element_count(given.out.shape) != 0) {
    refuse(given.op,
           "the rows of x " + to_string(x.shape) + " are empty, and integers have no NaN");
  }
  const CheckedMissing checked(given.op, given.missing, x);
  const Tensor& mask = checked.mask;
  const ByQuery out(given.out, given.q);
  const ByQuery index(given.index.value_or(Tensor{}), given.q);
  const Tensor count = given.count.value_or(Tensor{});
  std::pair<std::int64_t, RowOffsets> kept[max_rank];
  int kept_count = 0;
  IndexerBuilder<element_operands> elements;
  reduction.visit(
      [&](const std::int64_t extent, const int axis, const int out_axis, std::int64_t /*weight*/) {
        kept[kept_count++] = {
            extent,
            {x.strides[axis], out.first.strides[out_axis], index.first.strides[out_axis],
             count.strides[out_axis], mask.strides[axis]}};
      },
      [&](const std::int64_t extent, const int axis, const std::int64_t weight) {
        elements.add(extent, {x.strides[axis], weight, mask.strides[axis]});
      });
  IndexerBuilder<row_operands> rows;
  for (int i = 0; i < kept_count; ++i) {
    const auto& [extent, strides] = kept[whole && whole->is_column_major ? kept_count - 1 - i : i];
    rows.add(extent, strides);
  }
  return {x.data,
          given.out.data,
          static_cast<std::int64_t*>(index.first.data),
          given.has_pairs ? index.first.strides[out.first.shape.rank] : 0,
          x.type,
          given.out.type,
          rule,
          whole ? rows.in_order() : rows.following(row_x),
          elements.in_order(),
          elements.following(element_x),
          checked.missing,
          static_cast<std::int64_t*>(count.data),
          out.stride,
          index.stride};
}

/// Gives `rule` as many of the quantiles from `first` on as it holds.
void take_quantiles(RankRule& rule, const Quantiles& q, const std::size_t first) {
  rule.queries =
      static_cast<int>(std::min<std::size_t>(q.values().size() - first, RankRule::max_queries));
  std::copy_n(&q.values()[first], rule.queries, rule.q);
}

}  // namespace

SelectProblem make_problem(const MedianArguments& arguments, const std::optional<WholeRows> whole) {
  check_options(arguments.op, arguments.options);
  const Operands given{arguments.op,   arguments.x,       arguments.out,  arguments.index,
                       arguments.axes, arguments.missing, arguments.count};
  const Method method = arguments.options.mode == Mode::avg ? Method::midpoint : Method::lower;
  return describe_rows(given, check_operands(given, arguments.skip_nan),
                       {arguments.skip_nan, method, 1, {0.5}}, whole);
}

SelectProblem make_problem(const QuantileArguments& arguments,
                           const std::optional<WholeRows> whole) {
  check_quantiles(arguments.op, arguments.q, arguments.options);
  if (arguments.options.method == Method::linear && !is_floating(arguments.out.type)) {
    refuse(arguments.op,
           "method linear gives fractions, but out holds integers; use a double out or another "
           "method");
  }
  const Operands given{arguments.op,   arguments.x,       arguments.out,   arguments.index,
                       arguments.axes, arguments.missing, arguments.count, &arguments.q};
  RankRule rule{arguments.skip_nan, arguments.options.method, 0, {}};
  take_quantiles(rule, arguments.q, 0);
  return describe_rows(given, check_operands(given, arguments.skip_nan), rule, whole);
}

SelectProblem make_problem(const KthValueArguments& arguments,
                           const std::optional<WholeRows> whole) {
  const MissingData nothing_missing;
  const std::optional<Tensor> no_count;
  Operands given{arguments.op,   arguments.x,     arguments.out, arguments.index,
                 arguments.axes, nothing_missing, no_count};
  given.has_pairs = false;
  const Reduction reduction = check_operands(given, false);
  const std::int64_t k =
      wrap_rank(arguments.op, arguments.k, whole ? whole->row_length : reduction.row_length());
  return describe_rows(given, reduction, {false, Method::lower, 1, {}, k}, whole);
}

SelectProblem with_queries_from(SelectProblem problem, const Quantiles& q,
                                const std::size_t first) {
  const auto skipped = static_cast<std::int64_t>(first);
  take_quantiles(problem.rule, q, first);
  problem.out = static_cast<std::byte*>(problem.out) +
                skipped * problem.out_query_stride * size_of(problem.out_type);
  if (problem.index != nullptr) {
    problem.index += skipped * problem.index_query_stride;
  }
  if (first != 0) {
    problem.valid = nullptr;
  }
  return problem;
}

}  // namespace kograd::impl::select
