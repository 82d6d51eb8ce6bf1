/// \file
/// Which elements of a row take its gradient. Every gradient regime asks here.
#pragma once

#include "select/key.hpp"
#include "select/problem.hpp"

#include <cstdint>

namespace kograd::impl {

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

/// Whether `step` of `indexer` is masked, in the row that starts at `row_start` in the mask.
KOGRAD_FUNCTION bool is_masked(const GradProblem& problem, const std::int64_t row_start,
                               const StridedIndexer<grad_element_operands>& indexer,
                               const std::int64_t step) {
  return problem.missing.mask != nullptr &&
         problem.missing.mask[row_start + indexer.offset(step, grad_mask)] != 0;
}

/// The takers of a row are its *ties*, the unmasked elements whose key is `tie_key` if `has_ties`,
/// and up to two *extras*: those of p and q that are not ties. A bad pair, like (-1, -1), gives no
/// takers.
template <class Key>
struct Takers {
  bool has_ties = false;
  Key tie_key = 0;  ///< As KeyCodec::load gives it: `missing_key` matches the NaNs.
  bool lower_is_extra = false;
  bool upper_is_extra = false;
  Pair<std::int64_t> x_grad_offsets{};  ///< Of p and q, from the start of the tensor.

  Takers() = default;

  /// `evenly` is that of the problem. As a constant it frees the registers of what is not read.
  KOGRAD_FUNCTION Takers(const GradProblem& problem, const KeyCodec<Key>& codec,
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

  /// Must follow the constructor if the problem has missing elements. They are no ties, and take a
  /// share only if the pair names them.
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

  /// The word that each taker gets, in a row with `ties` ties.
  KOGRAD_FUNCTION Key share(const GradProblem& problem, const GradRowOffsets& row,
                            const std::int64_t ties) const {
    const Key out_grad =
        load_word<Key>(problem.out_grad, row[grad_row_out_grad], problem.x_grad.size);
    return divide_word(out_grad, max<std::int64_t>(ties + extra_count(), 1), problem.x_grad.type);
  }

  /// Must follow whatever writes the row's zeros.
  KOGRAD_FUNCTION void store_extras(const GradProblem& problem, const Key share) const {
    if (lower_is_extra) {
      problem.x_grad(x_grad_offsets.lower, share);
    }
    if (upper_is_extra) {
      problem.x_grad(x_grad_offsets.upper, share);
    }
  }
};

}  // namespace kograd::impl
