/// \file
/// A ScatterPlan as the compiled library makes and receives it.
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

/// The arguments for an index of any rank into `target_count` targets. They are those of a scatter
/// along axis 0, into an `x` that stretches on all other axes.
/// \throws std::invalid_argument for an index of rank 0, or a negative count.
ScatterPlanArguments connectivity_arguments(const Tensor& connectivity, std::int64_t target_count);

struct PlannedIndex;
using PlanHandle = std::shared_ptr<const PlannedIndex>;

/// The memory that a plan holds; 0 for a null one.
std::size_t bytes_of(const PlanHandle& plan);

}  // namespace kograd::impl
