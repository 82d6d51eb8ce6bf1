/// \file
/// The parameters of the segmented reduce, which is the route that takes any problem. The points
/// are sorted by target, without their slices, so that those of a target form a *segment*.
///
/// A long segment is reduced from *partial totals*. Those of level 1 are the totals of aligned
/// blocks of 2^`block_bits` points that lie inside one segment. Those of level 2 are the totals of
/// as many such blocks, and so on.
#pragma once

#include "scatter/gpu/numbering.hpp"
#include "scatter/rules/rules.hpp"

#include <cstddef>
#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// How many elements of a slice one thread takes, so that their totals stay in registers.
constexpr int strip_length(const RuleSizes& rule) {
  return folds(rule.needs) ? clamp(32 / static_cast<int>(rule.cell_bytes), 1, batch_length)
                           : batch_length;
}

/// One thread for each item and each strip of the slice. Neighbouring threads take `lanes` strips
/// of one item, and then the same strips of the next.
struct Items {
  Divisor count, lanes;
  League threads;
};

struct SegmentParams {
  static constexpr int max_levels = 8;
  static constexpr int slice_points = 3;  ///< Where the operands of points start in `slice`.

  Tensors tensors;
  StridedIndexer<3> targets;
  StridedIndexer<2> points;
  StridedIndexer<5> slice;
  Strips strips;

  std::int64_t size;  ///< The number of keys.
  TypedData keys, ordinals;

  /// For each key, where its segment ends, or 0. It is absent if most keys have no segment, which
  /// is then found from its last point.
  TypedData ends;
  League for_each_key, for_each_point;
  Items of_targets, of_points, of_blocks;

  bool grads_by_target;  ///< There is a `result`, and it depends on the whole segment.
  bool may_have_long_segments;

  int block_bits;
  int levels;
  std::byte* partial_totals[max_levels];  ///< From level 1 on.
  Items of_partial_totals[max_levels];

  /// Segments up to this length are reduced without partial totals.
  KOGRAD_FUNCTION std::int64_t max_short_segment() const { return std::int64_t{4} << block_bits; }
};

struct SegmentedReduceParams {
  KeysParams keys;
  SortParams sort;
  SegmentParams segments;
};

SegmentedReduceParams segmented_reduce_params(const ScatterProblem& problem, const RuleSizes& rule,
                                              const LaunchSetup& setup);

}  // namespace kograd::impl::scatter::gpu
