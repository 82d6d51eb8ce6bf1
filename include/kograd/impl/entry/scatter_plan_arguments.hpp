/// \file
/// A ScatterPlan as the compiled library makes and receives it.
///
/// <kograd/impl/scatter_front_end.hpp> declares the ways in, for each compiled space:
///
///     PlanHandle make_scatter_plan  (const Context<Space>&, const ScatterPlanArguments&);
///     void       run_planned_scatter(const Context<Space>&, const ScatterArguments&,
///                                    const PlanHandle&);
///
/// The second takes the arguments of the four operators along an axis, and ignores their `index`.
/// Its space must be able to access the memory of the one that made the plan.
#pragma once

#include <kograd/impl/base/tensor.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace kograd::impl {

struct ScatterPlanArguments {
  static constexpr const char* op = "kograd::ScatterPlan";
  Tensor index;
  Shape x;
  std::int64_t axis;
};

struct PlannedIndex;
using PlanHandle = std::shared_ptr<const PlannedIndex>;

/// The memory that a plan holds; 0 for a null one.
std::size_t bytes_of(const PlanHandle& plan);

}  // namespace kograd::impl
