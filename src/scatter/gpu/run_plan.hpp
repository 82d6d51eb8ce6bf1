/// \file
/// The route that takes any problem. The points are sorted by target, without their slices, so that
/// those of a target form a *run*; a thread folds a run, for a strip of the slice.
///
/// Long runs are folded from *summaries*: the totals of aligned blocks of 2^`summary_bits` points
/// that lie inside one run, of as many such blocks, and so on.
#pragma once

#include "scatter/gpu/rules.hpp"
#include "scatter/gpu/sort_plan.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::gpu {

/// How many elements of a slice one thread takes, so that their totals stay in registers.
constexpr int strip_length(const RuleSizes& rule) {
  return folds(rule.needs) ? clamp(32 / static_cast<int>(rule.cell_bytes), 1, batch_length)
                           : batch_length;
}

/// One thread for each item and each strip of the slice. Neighbouring threads take `lanes` strips
/// of one item, and then the same strips of the next.
struct Items {
  Divisor count, lanes;
  Threads threads;
};

struct RunPlan {
  static constexpr int max_levels = 8;
  static constexpr int slice_points = 3;  ///< Where the operands of points start in `slice`.

  Tensors tensors;
  StridedIndexer<3> targets;
  StridedIndexer<2> points;
  StridedIndexer<5> slice;
  Strips strips;

  std::int64_t size;  ///< Of the keys.
  Data keys, ordinals;

  /// For each key, where its run ends, or 0. Absent if most keys have none: a run is then found
  /// from its last point.
  Data ends;
  Threads for_each_key, for_each_point;
  Items of_targets, of_points, of_blocks;

  bool shares_by_target;  ///< There is a `result`, and it depends on the whole run.
  bool may_have_long_runs;

  int summary_bits;
  int levels;
  std::byte* summaries[max_levels];  ///< From level 1 on.
  Items of_summaries[max_levels];

  /// Shorter runs are folded without summaries.
  KOGRAD_FUNCTION std::int64_t longest_plain_run() const { return std::int64_t{4} << summary_bits; }
};

struct RunsPlan {
  KeysPlan keys;
  SortPlan sort;
  RunPlan runs;
};

RunsPlan plan_runs(const ScatterProblem& problem, const RuleSizes& rule, const Setting& setting);

}  // namespace kograd::impl::gpu
