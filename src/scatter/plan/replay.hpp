/// \file
/// A *replay* is one `scatter` or `scatter_grad` with a plan. This file has its operands, in the
/// numbering of the plan, and the order of its passes.
#pragma once

#include "scatter/plan/planned_index.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

namespace kograd::impl::scatter::plan {

/// The operands of the indexer along a slice.
namespace operand {
enum : std::uint8_t { x, out_grad, out, value, result, count };
}

/// Maps an ordinal to its offsets in `value` and `result`, in bytes.
StridedIndexer<2> points_by_ordinal(const ScatterProblem& problem);

/// The parameters of a replay's kernels. Offsets count bytes.
struct Replay {
  Replay(const ScatterProblem& problem, const PlannedIndex& plan, const RuleSizes& rule,
         const std::function<std::byte*(std::size_t)>& workspace);

  TypedData data[operand::count];
  bool include_self;  ///< False under assign.
  bool hits_only;

  StridedIndexer<3> targets;  ///< By key: `x`, `out_grad` and `out`.
  StridedIndexer<2> points;   ///< By ordinal: `value` and `result`.
  StridedIndexer<operand::count> slice;
  bool is_slice_adjacent;  ///< Its elements are closer to each other than to other slices.

  Segments segments;
  std::byte* totals[Segments::max_levels] = {};  ///< Of each cell and each element of a slice.
};

enum class Pass : std::uint8_t {
  total_pieces,  ///< Reduces each piece of one level.
  grad_pieces,   ///< Writes `result` for each piece of level 1.
  finish,        ///< Writes `out` for each item, and `result` if its segment is not cut.
};

template <Pass Which>
using PassTag = std::integral_constant<Pass, Which>;

/// Calls `launch(PassTag, label, level, count)` for each pass, in order.
template <class Rule, class Launch>
void for_each_pass(const Replay& replay, const Launch& launch) {
  const Segments& segments = replay.segments;
  if constexpr (folds(needs<Rule>)) {
    for (int level = 1; level <= segments.levels; ++level) {
      launch(PassTag<Pass::total_pieces>(), "kograd::scatter_plan::total_pieces", level,
             segments.pieces[level - 1].count);
    }
  }
  if constexpr (is_for_gradient<Rule>) {
    // This comes before the targets, which may overwrite out_grad.
    if (segments.levels > 0 && replay.data[operand::result]) {
      launch(PassTag<Pass::grad_pieces>(), "kograd::scatter_plan::grad_pieces", 1,
             segments.pieces[0].count);
    }
  }
  launch(PassTag<Pass::finish>(), "kograd::scatter_plan::finish", 0, segments.item_count);
}

}  // namespace kograd::impl::scatter::plan
