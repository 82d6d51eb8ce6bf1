/// \file
/// A selection or its gradient after the checks, in the form that every regime receives.
///
/// A *row* is the set of elements that are reduced to one result. An element's *position* is its
/// number in the row, counted in row-major order. A *step* is its number in the order of whichever
/// indexer reads the row.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/element.hpp"
#include "select/ranks.hpp"

#include <kograd/impl/entry/quantile_arguments.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace kograd::impl::select {

/// The operands of the indexer over rows, which gives the offset of a row in each tensor.
enum RowOperand { row_x, row_out, row_index, row_valid, row_mask, row_operands };

/// The operands of an indexer along a row. It gives an element's offset from the row's start in x,
/// its position, and its offset in the mask.
enum ElementOperand { element_x, element_position, element_mask, element_operands };

using RowIndexer = StridedIndexer<row_operands>;
using ElementIndexer = StridedIndexer<element_operands>;
using RowOffsets = Offsets<row_operands>;

/// The fill value and the mask, which mark elements as missing besides the NaNs. Only operators
/// that skip NaNs have them.
struct Missing {
  bool has_fill = false;
  std::int64_t fill_key = 0;           ///< As KeyCodec gives it; never that of a NaN.
  const std::uint8_t* mask = nullptr;  ///< Not 0 where an element is missing.

  bool any() const { return has_fill || mask != nullptr; }
};

/// Whether neighbouring rows lie closer in memory than the neighbouring elements of a row.
template <class Rows, class Elements>
bool rows_interleave(const Rows& rows, const Elements& elements, const int operand = 0) {
  const std::int64_t across = std::abs(rows.run_stride(operand));
  return rows.size > 1 && across != 0 && across < std::abs(elements.run_stride(operand));
}

struct SelectProblem {
  const void* x;
  void* out;
  std::int64_t* index;       ///< Null if not wanted.
  std::int64_t pair_stride;  ///< The stride from p to q in `index`, or 0 if it holds only p.
  DType type;
  DType out_type;
  RankRule rule;

  RowIndexer rows;             ///< In the memory order of x.
  ElementIndexer by_position;  ///< Step i is position i.
  ElementIndexer by_address;   ///< In the memory order of x; values do not depend on the order.

  Missing missing{};
  /// Receives the number of valid values in each row, unless it is null.
  std::int64_t* valid = nullptr;
  std::int64_t out_query_stride = 0;
  std::int64_t index_query_stride = 0;

  /// Whether this is a median without a fill value, a mask or a count. Some regimes have lighter
  /// kernels for that.
  bool is_plain_median() const { return rule.is_middle() && !missing.any() && valid == nullptr; }

  std::int64_t row_count() const { return rows.size; }
  std::int64_t row_length() const { return by_position.size; }

  /// The fastest order in which to read a row, for a regime that takes the step of an element as
  /// its position.
  const ElementIndexer& elements() const { return index != nullptr ? by_position : by_address; }
};

/// Whether the steps of `by_address` are the positions.
inline bool is_in_position_order(const SelectProblem& problem) {
  const StridedIndexer<1> positions = indexer_of(problem.by_address, element_position);
  return positions.size == 1 || (positions.rank == 1 && positions.run_stride(0) == 1);
}

/// Under MPI, x is one part of a tensor whose rows continue in other parts.
struct WholeRows {
  std::int64_t row_length;  ///< `k`, and the rule that integers need a value, refer to this.
  bool is_column_major;     ///< The order in which every part visits its rows, whatever its layout.
};

/// Checks shapes, axes and overlaps, and throws std::invalid_argument.
SelectProblem make_problem(const MedianArguments& arguments, std::optional<WholeRows> whole = {});
SelectProblem make_problem(const KthValueArguments& arguments, std::optional<WholeRows> whole = {});

/// The problem has only the first `RankRule::max_queries` quantiles: see `for_each_query_batch`.
SelectProblem make_problem(const QuantileArguments& arguments, std::optional<WholeRows> whole = {});

/// `problem` with the quantiles of `q` from number `first` on, as many as a RankRule holds.
SelectProblem with_queries_from(SelectProblem problem, const Quantiles& q, std::size_t first);

/// Checks the arguments, and calls `select(problem)` until all their quantiles are selected.
template <class Select>
void for_each_query_batch(const QuantileArguments& arguments, const Select& select) {
  const SelectProblem problem = make_problem(arguments);
  const std::size_t size = problem.row_count() == 0 ? 0 : arguments.q.values().size();
  for (std::size_t first = 0; first < size; first += RankRule::max_queries) {
    select(with_queries_from(problem, arguments.q, first));
  }
}

/// The operands of a gradient's indexer over rows. `grad_row_entry` is the row-major number of the
/// row's first entry in `index`, which error messages need.
enum GradRowOperand {
  grad_row_x_grad,
  grad_row_x,
  grad_row_out_grad,
  grad_row_index,
  grad_row_entry,
  grad_row_mask,
  grad_row_valid,
  grad_row_operands
};

/// The operands of a gradient's indexers along a row.
enum GradElementOperand { grad_x_grad, grad_x, grad_mask, grad_element_operands };

using GradRowOffsets = Offsets<grad_row_operands>;

/// A quantile, and its place in the caller's list.
struct GradQuery {
  double q;
  std::int64_t number;
};

/// Sorts the quantiles in rising order, so that those which share an element become neighbours.
std::vector<GradQuery> sort_queries(const Quantiles& q);

/// What the gradient of quantiles needs beyond that of a median.
struct GradQuantiles {
  /// The longest list that is passed in a kernel's arguments.
  static constexpr int max_few = 8;

  std::int64_t size;  ///< 0 in the gradient of a median or a k-th value.
  bool is_linear;
  GradQuery few[max_few];  ///< The result of `sort_queries`, unless `is_long()`.
  /// The same for a long list. The caller copies it to memory that the kernels can read.
  const GradQuery* many;
  const std::int64_t* valid;  ///< Each row's number of valid values; null if all are valid.
  std::int64_t out_grad_stride;
  std::int64_t index_stride;

  KOGRAD_FUNCTION bool is_long() const { return size > max_few; }
};

struct GradProblem {
  const void* x;  ///< Read only if `evenly`.
  const void* out_grad;
  const std::int64_t* index;
  std::int64_t pair_stride;
  GradientStore x_grad;
  bool evenly;
  bool both_middles;

  StridedIndexer<grad_row_operands> rows;             ///< In the memory order of x_grad.
  StridedIndexer<grad_element_operands> by_position;  ///< Step i is position i.
  StridedIndexer<grad_element_operands> by_address;   ///< In the memory order of x_grad.

  Missing missing{};  ///< Only if `evenly`.
  GradQuantiles quantiles{};

  KOGRAD_FUNCTION std::int64_t row_count() const { return rows.size; }
  KOGRAD_FUNCTION std::int64_t row_length() const { return by_position.size; }
};

/// These check and throw as above. If the gradient is `none`, the problem has no rows.
GradProblem make_problem(const MedianGradArguments& arguments);
GradProblem make_problem(const QuantileGradArguments& arguments);
GradProblem make_problem(const KthValueGradArguments& arguments);

}  // namespace kograd::impl::select
