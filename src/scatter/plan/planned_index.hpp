/// \file
/// What a ScatterPlan holds, how it is built, and how operators run with it.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/plan/backend.hpp"

#include <kograd/impl/entry/scatter_arguments.hpp>
#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <cstddef>
#include <vector>

namespace kograd {

template <class ExecSpace>
class Context;

}  // namespace kograd

namespace kograd::impl {

struct PlannedIndex {
  Shape x;
  int axis = 0;

  /// A copy with the user's shape, whose offsets are the ordinals. Slice axes have stride 0.
  Tensor index;

  /// Keys count through the lines in the order of the ordinals, and through the slots either
  /// before or after that.
  bool are_lines_adjacent = false;

  planned::Runs runs{};
  std::vector<planned::Allocation> allocations;
  std::size_t bytes = 0;

  /// The points outgrow the cache, and in the order of the runs most would cost a cache line each.
  bool are_points_scattered = false;

  /// A GPU then first *stages* the values: it puts each chunk of them into the order of the runs,
  /// which go on to read a few streams. These give the ordinal of each staged value, and the place
  /// of the staged value for each position in the runs. Both may be absent.
  planned::Numbers staged_ordinals{};
  planned::Numbers staged_places{};
};

/// `make_scatter_plan` with other thresholds, for the tests.
template <class ExecSpace>
PlanHandle make_tuned_plan(const Context<ExecSpace>& context, const ScatterPlanArguments& arguments,
                           const planned::Tuning& tuning);

namespace planned {

/// Refuses shapes that no operator would take, and has the Engine report a bad index.
void check_plan_arguments(Engine& engine, const ScatterPlanArguments& arguments);

/// \pre The arguments have passed that check, and no index is bad.
PlanHandle build_plan(Memory& memory, Kernels& kernels, const ScatterPlanArguments& arguments,
                      const Tuning& tuning);

/// `compose` with the plan for an index. No step reports an error.
void compose_with_plan(Engine& engine, Kernels& kernels, ScatterArguments arguments,
                       const PlanHandle& plan, Summation summation);

}  // namespace planned
}  // namespace kograd::impl
