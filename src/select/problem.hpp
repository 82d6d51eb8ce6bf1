/// \file
/// A checked selection or gradient, as rows and positions: what every regime receives.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/element.hpp"
#include "select/ranks.hpp"

#include <kograd/impl/entry/quantile_arguments.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::impl {

/// The operands of the walk over rows: where each tensor's part of a row starts.
enum RowOperand { row_x, row_out, row_index, row_valid, row_mask, row_operands };

/// The operands of the walk along a row: the offset in x from the row's start, the position, and
/// the offset in the mask.
enum ElementOperand { element_x, element_position, element_mask, element_operands };

using RowIndexer = StridedIndexer<row_operands>;
using ElementIndexer = StridedIndexer<element_operands>;
using RowOffsets = Offsets<row_operands>;

/// The elements that are not valid, NaNs aside. Only a rule with `skip_nan` has any.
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
  std::int64_t pair_stride;  ///< From p to q in `index`; 0 if it holds only p.
  DType type;
  DType out_type;
  RankRule rule;

  RowIndexer rows;             ///< In the memory order of x.
  ElementIndexer by_position;  ///< Step i is position i.
  ElementIndexer by_address;   ///< In the memory order of x; values do not depend on the order.

  Missing missing{};
  std::int64_t* valid = nullptr;  ///< Gets each row's number of valid values, unless null.
  std::int64_t out_target_stride = 0;
  std::int64_t index_target_stride = 0;

  /// Whether this is a median with no extras, for which regimes may have leaner kernels.
  bool is_plain_median() const { return rule.is_middle() && !missing.any() && valid == nullptr; }

  std::int64_t row_count() const { return rows.size; }
  std::int64_t row_length() const { return by_position.size; }

  /// The fastest walk that a regime can use if it finds positions by counting steps.
  const ElementIndexer& elements() const { return index != nullptr ? by_position : by_address; }
};

/// Whether the steps of `by_address` are the positions.
inline bool is_in_position_order(const SelectProblem& problem) {
  const StridedIndexer<1> positions = indexer_of(problem.by_address, element_position);
  return positions.size == 1 || (positions.rank == 1 && positions.run_stride(0) == 1);
}

/// Checks shapes, axes and overlaps, and throws std::invalid_argument.
SelectProblem make_problem(const MedianArguments& arguments);
SelectProblem make_problem(const KthValueArguments& arguments);

/// Has no more than the first `RankRule::max_targets` quantiles: see `for_each_turn`.
SelectProblem make_problem(const QuantileArguments& arguments);

/// `problem` for the quantiles of `q` from `first` on, as many as a rule holds.
SelectProblem turn_of(SelectProblem problem, const Quantiles& q, std::size_t first);

/// Checks the arguments, and calls `select(problem)` until all their quantiles are selected.
template <class Select>
void for_each_turn(const QuantileArguments& arguments, const Select& select) {
  const SelectProblem problem = make_problem(arguments);
  const std::size_t size = problem.row_count() == 0 ? 0 : arguments.q.values().size();
  for (std::size_t first = 0; first < size; first += RankRule::max_targets) {
    select(turn_of(problem, arguments.q, first));
  }
}

/// The operands of the gradient's walk over rows. `grad_row_entry` is where a row's entries
/// start in a row-major count through `index`, for error messages.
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

/// The operands of the gradient's walks along a row.
enum GradElementOperand { grad_x_grad, grad_x, grad_mask, grad_element_operands };

using GradRowOffsets = Offsets<grad_row_operands>;

/// A quantile, and its place in the caller's list.
struct GradTarget {
  double q;
  std::int64_t number;
};

/// By rising quantile, so that those which share an element are neighbours.
std::vector<GradTarget> sort_targets(const Quantiles& q);

/// What the gradient of quantiles needs beyond that of a median.
struct GradQuantiles {
  /// So many travel with the arguments of a kernel.
  static constexpr int max_few = 8;

  std::int64_t size;  ///< 0 in the gradient of a median or a k-th value.
  bool is_linear;
  GradTarget few[max_few];    ///< Those of `sort_targets`, unless `is_long()`.
  const GradTarget* many;     ///< Else; whoever launches the kernels puts them within their reach.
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

/// Checks as above. A gradient that is `none` gives a problem without rows.
GradProblem make_problem(const MedianGradArguments& arguments);
GradProblem make_problem(const QuantileGradArguments& arguments);
GradProblem make_problem(const KthValueGradArguments& arguments);

}  // namespace kograd::impl
