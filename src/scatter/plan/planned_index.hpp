/// \file
/// What a ScatterPlan holds.
#pragma once

#include "scatter/plan/segments.hpp"
#include "scatter/plan/tuning.hpp"

#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace kograd {

template <class ExecSpace>
class Context;

}  // namespace kograd

namespace kograd::impl::scatter::plan {

using Allocation = std::shared_ptr<std::byte>;

}  // namespace kograd::impl::scatter::plan

namespace kograd::impl {

struct PlannedIndex {
  Shape x;
  int axis = 0;

  /// A copy with the user's shape, whose offsets are the ordinals. Slice axes have stride 0.
  Tensor index;

  /// Keys count through the lines in the order of the ordinals, and through the slots either
  /// before or after that.
  bool are_lines_adjacent = false;

  scatter::plan::Segments segments{};
  std::vector<scatter::plan::Allocation> allocations;
  std::size_t bytes = 0;

  /// Whether the points outgrow the cache, and most would cost a cache line each when they are read
  /// segment by segment.
  bool are_points_scattered = false;

  /// A GPU then first *stages* the values. It gathers each chunk of them into the order of the
  /// segments, which then read only a few sequential streams. These arrays give the ordinal of each
  /// staged value, and where the staged value of each position in the segments lies. Both may be
  /// absent.
  scatter::plan::Numbers staged_ordinals{};
  scatter::plan::Numbers staged_places{};
};

/// Refuses a null plan.
void check_is_built(const char* op, const PlanHandle& plan);

/// `make_scatter_plan` with other thresholds, for the tests.
template <class ExecSpace>
PlanHandle make_tuned_plan(const Context<ExecSpace>& context, const ScatterPlanArguments& arguments,
                           const scatter::plan::Tuning& tuning);

}  // namespace kograd::impl
