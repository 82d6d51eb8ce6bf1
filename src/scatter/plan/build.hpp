/// \file
/// The building of a plan, and what it needs from an execution space.
#pragma once

#include "scatter/engine.hpp"
#include "scatter/plan/build_steps.hpp"
#include "scatter/plan/planned_index.hpp"

#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace kograd::impl::scatter::plan {

class Memory {
 public:
  /// Uninitialised, and aligned to 64 bytes.
  virtual Allocation allocate(std::size_t bytes) = 0;

  /// Waits for the kernels, and copies to the host.
  virtual void read(void* to, const void* from, std::size_t bytes) = 0;

 protected:
  ~Memory() = default;
};

struct Sorted {
  Allocation allocation;
  Numbers keys;
  Numbers places;  ///< Where each key was before.
};

class BuildKernels {
 public:
  virtual void run(std::int64_t count, const BuildStep& step) = 0;

  /// Stably sorts the `size` keys below `key_count` that `fill` writes.
  virtual Sorted sort(Memory& memory, std::int64_t size, std::int64_t key_count, DType type,
                      const std::function<void(Numbers)>& fill) = 0;

  /// Whether this backend's replay stages scattered values: see PlannedIndex.
  virtual bool stages_values() const = 0;

 protected:
  ~BuildKernels() = default;
};

/// Refuses shapes that no operator would take, and has the Engine report a bad index.
void check_plan_arguments(Engine& engine, const ScatterPlanArguments& arguments);

/// \pre The arguments have passed that check, and no index is bad.
PlanHandle build_plan(Memory& memory, BuildKernels& kernels, const ScatterPlanArguments& arguments,
                      const Tuning& tuning);

}  // namespace kograd::impl::scatter::plan
