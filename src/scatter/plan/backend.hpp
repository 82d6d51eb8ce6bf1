/// \file
/// What a plan needs from an execution space, for code that includes no Kokkos.
#pragma once

#include "primitives/thread_group.hpp"
#include "scatter/plan/build_steps.hpp"
#include "scatter/problem.hpp"

#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace kograd::impl {

template <class ExecSpace>
class Call;

}  // namespace kograd::impl

namespace kograd::impl::planned {

using Allocation = std::shared_ptr<std::byte>;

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

class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual void run(std::int64_t count, const BuildStep& step) = 0;

  /// Stably sorts the `size` keys below `key_count` that `fill` writes.
  virtual Sorted sort(Memory& memory, std::int64_t size, std::int64_t key_count, DType type,
                      const std::function<void(Numbers)>& fill) = 0;

  /// Engine::scatter, or Engine::share if there is an `out_grad`.
  virtual void replay(const ScatterProblem& problem, const PlannedIndex& plan) = 0;

  virtual void set_dry_run(bool is_dry_run) = 0;

  /// Whether `replay` stages scattered values, if the plan says how.
  virtual bool stages_values() const = 0;

  /// Whether a gather is faster as a `share` that reads each target once.
  virtual bool gathers_by_target(const ScatterProblem& problem) const = 0;
};

std::unique_ptr<Kernels> host_kernels(cpu::Host& host);

template <class ExecSpace>
std::unique_ptr<Kernels> gpu_kernels(Call<ExecSpace>& call);

}  // namespace kograd::impl::planned
