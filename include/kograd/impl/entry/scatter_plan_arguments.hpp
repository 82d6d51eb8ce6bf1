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

struct PlannedIndex;
using PlanHandle = std::shared_ptr<const PlannedIndex>;

/// The memory that a plan holds; 0 for a null one.
std::size_t bytes_of(const PlanHandle& plan);

}  // namespace kograd::impl
