/// \file
/// One `scatter` or `share` in the numbering of a plan, and the passes that it takes.
#pragma once

#include "scatter/plan/planned_index.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

namespace kograd::impl::planned {

/// The operands of the walk along a slice.
namespace operand {
enum : std::uint8_t { x, out_grad, out, value, result, count };
}

/// `value` and `result`, in bytes.
StridedIndexer<2> points_by_ordinal(const ScatterProblem& problem);

/// Offsets count bytes.
struct Replay {
  Replay(const ScatterProblem& problem, const PlannedIndex& plan, const gpu::RuleSizes& rule,
         const std::function<std::byte*(std::size_t)>& workspace);

  gpu::Data data[operand::count];
  bool include_self;  ///< False under assign.
  bool hits_only;

  StridedIndexer<3> targets;  ///< By key: `x`, `out_grad` and `out`.
  StridedIndexer<2> points;   ///< By ordinal: `value` and `result`.
  StridedIndexer<operand::count> slice;
  bool is_slice_adjacent;  ///< Its elements are closer to each other than to other slices.

  Runs runs;
  std::byte* totals[Runs::max_levels] = {};  ///< Of each cell and each element of a slice.
};

enum class Pass : std::uint8_t {
  total_pieces,  ///< For each piece of a level.
  share_pieces,  ///< For each piece of level 1: writes `result`.
  finish,        ///< For each item: writes `out`, and `result` if its run is not cut.
};

template <Pass Which>
using PassTag = std::integral_constant<Pass, Which>;

/// Calls `launch(PassTag, label, level, count)` for each pass, in order.
template <class Rule, class Launch>
void for_each_pass(const Replay& replay, const Launch& launch) {
  const Runs& runs = replay.runs;
  if constexpr (gpu::folds(gpu::needs<Rule>)) {
    for (int level = 1; level <= runs.levels; ++level) {
      launch(PassTag<Pass::total_pieces>(), "kograd::scatter_plan::total_pieces", level,
             runs.pieces[level - 1].count);
    }
  }
  if constexpr (gpu::is_for_gradient<Rule>) {
    // Before the targets, which may overwrite out_grad.
    if (runs.levels > 0 && replay.data[operand::result]) {
      launch(PassTag<Pass::share_pieces>(), "kograd::scatter_plan::share_pieces", 1,
             runs.pieces[0].count);
    }
  }
  launch(PassTag<Pass::finish>(), "kograd::scatter_plan::finish", 0, runs.item_count);
}

/// Calls `visit(rule)` with the rule of a `scatter`, or of a `share`.
template <class Visit>
void with_rule(const ScatterProblem& problem, const Visit& visit) {
  if (problem.out_grad) {
    gpu::with_share_rule(problem, visit);
  } else {
    gpu::with_scatter_rule(problem, visit);
  }
}

}  // namespace kograd::impl::planned
