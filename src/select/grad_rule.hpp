/// \file
/// Decides which elements of a row receive its gradient, for every regime.
///
/// The forward call saves two positions for each result, p and q: those of the two elements that
/// the result lies between. They are equal if it is one element, and both -1 if there is none.
#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl::select {

KOGRAD_FUNCTION Pair<std::int64_t> load_pair(const GradProblem& problem,
                                             const GradRowOffsets& row) {
  const std::int64_t* const pair = problem.index + row[grad_row_index];
  return {pair[0], pair[problem.pair_stride]};
}

KOGRAD_FUNCTION bool is_position(const GradProblem& problem, const std::int64_t position) {
  return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(problem.row_length());
}

/// Calls `sink.report(position in index, value)` if the pair is neither (-1, -1) nor in range.
template <class Sink>
KOGRAD_FUNCTION void check_pair(const GradProblem& problem, const GradRowOffsets& row,
                                const Pair<std::int64_t> pair, const Sink& sink) {
  const bool lower_is_bad = !is_position(problem, pair.lower);
  if ((lower_is_bad || !is_position(problem, pair.upper)) && (pair.lower & pair.upper) != -1) {
    sink.report(row[grad_row_entry] + (lower_is_bad ? 0 : 1),
                lower_is_bad ? pair.lower : pair.upper);
  }
}

/// Whether the element at `step` of `indexer` is masked. `row_start` is the row's offset in the
/// mask.
KOGRAD_FUNCTION bool is_masked(const GradProblem& problem, const std::int64_t row_start,
                               const StridedIndexer<grad_element_operands>& indexer,
                               const std::int64_t step) {
  return problem.missing.mask != nullptr &&
         problem.missing.mask[row_start + indexer.offset(step, grad_mask)] != 0;
}

/// The elements of a row that receive its gradient, in equal shares. There are two kinds. If
/// `has_ties`, the *ties* are all unmasked elements whose key is `tie_key`. The *extras* are those
/// of p and q that are not ties. If the pair is (-1, -1) or out of range, nothing receives a
/// gradient.
template <class Key>
struct Receivers {
  bool has_ties = false;
  Key tie_key = 0;  ///< As KeyCodec::load gives it, so `missing_key` matches every NaN.
  bool lower_is_extra = false;
  bool upper_is_extra = false;
  Pair<std::int64_t> x_grad_offsets{};  ///< The offsets of p and q from the start of x_grad.

  Receivers() = default;

  /// `evenly` must equal `problem.evenly`. A kernel passes a constant, so that the compiler drops
  /// the loads of x and their registers.
  KOGRAD_FUNCTION Receivers(const GradProblem& problem, const KeyCodec<Key>& codec,
                            const GradRowOffsets& row, const Pair<std::int64_t> pair,
                            const bool evenly) {
    if (!is_position(problem, pair.lower) || !is_position(problem, pair.upper)) {
      return;
    }
    const auto lower = problem.by_position(pair.lower);
    const auto upper = problem.by_position(pair.upper);
    x_grad_offsets = {row[grad_row_x_grad] + lower[grad_x_grad],
                      row[grad_row_x_grad] + upper[grad_x_grad]};
    lower_is_extra = true;
    upper_is_extra = pair.upper != pair.lower;
    if (!evenly) {
      return;
    }
    const Key a = codec.load(problem.x, row[grad_row_x] + lower[grad_x]);
    const Key b = codec.load(problem.x, row[grad_row_x] + upper[grad_x]);
    tie_key = a;
    has_ties = !problem.both_middles || a == b || codec.is_nan(a);
    if (!has_ties) {
      // No element lies between two middles, even if their mean is rounded or truncated to one.
      tie_key = codec.is_nan(b) ? b : codec.middle(a, b);
      has_ties = codec.is_infinite(tie_key);
    }
    lower_is_extra = !has_ties || a != tie_key;
    upper_is_extra = upper_is_extra && (!has_ties || b != tie_key);
  }

  /// Call this after the constructor if the problem has a fill value or a mask. A missing element
  /// is never a tie, and receives a share only if it is p or q.
  KOGRAD_FUNCTION void leave_out_missing(const GradProblem& problem, const GradRowOffsets& row,
                                         const Pair<std::int64_t> pair) {
    if (!has_ties) {
      return;
    }
    has_ties = !problem.missing.has_fill || tie_key != problem.missing.fill_key;
    const auto is_missing = [&](const std::int64_t position) {
      return !has_ties || is_masked(problem, row[grad_row_mask], problem.by_position, position);
    };
    lower_is_extra = lower_is_extra || is_missing(pair.lower);
    upper_is_extra = upper_is_extra || (pair.upper != pair.lower && is_missing(pair.upper));
  }

  KOGRAD_FUNCTION int extra_count() const {
    return (lower_is_extra ? 1 : 0) + (upper_is_extra ? 1 : 0);
  }

  /// The bits of the gradient that each receiver gets, in a row with `ties` ties.
  KOGRAD_FUNCTION Key share(const GradProblem& problem, const GradRowOffsets& row,
                            const std::int64_t ties) const {
    const Key out_grad =
        load_word<Key>(problem.out_grad, row[grad_row_out_grad], problem.x_grad.size);
    return divide_word(out_grad, max<std::int64_t>(ties + extra_count(), 1), problem.x_grad.type);
  }

  /// Call this after the row's zeros have been written.
  KOGRAD_FUNCTION void store_extras(const GradProblem& problem, const Key share) const {
    if (lower_is_extra) {
      problem.x_grad(x_grad_offsets.lower, share);
    }
    if (upper_is_extra) {
      problem.x_grad(x_grad_offsets.upper, share);
    }
  }
};

}  // namespace kograd::impl::select
