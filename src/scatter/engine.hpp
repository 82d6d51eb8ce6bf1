/// \file
/// The steps from which the scatter and gather operators are composed. Hosts and GPUs each have one
/// Engine, which lives for one call and chooses a regime for each step.
#pragma once

#include "scatter/problem.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::impl {

/// An index tensor as the user gave it, in which errors are located. It is not empty.
struct IndexCheck {
  Tensor index;
  std::int64_t extent;
  int item;  ///< Its place in a key, or -1 for the argument `index`.
};

/// Turns the true elements of a mask, in row-major order, into `parts` index tensors of i64.
struct MaskList {
  Tensor mask;  ///< It is not empty.
  int item;

  /// How many elements must be true. It may be 0, and then only that is checked.
  std::int64_t count;
  bool may_stretch;  ///< One true element will do too, and is listed `count` times.

  /// A row-major position in the mask is split into coordinates in this shape, of as many elements.
  Shape parts;
  std::int64_t* lists;  ///< Coordinate `p` of true element `i` is at `p * count + i`.
};

/// The values that stand behind scalars, and behind tensors of one value.
struct Constants {
  alignas(16) std::byte scalar[16] = {};
  std::byte zeros[16] = {};
  std::uint8_t one = 1;
};

/// No step touches memory outside a tensor, whatever the indices hold. Steps run in the order in
/// which they are called, and only `count_true` may wait for the device.
class Engine {
 public:
  /// Comes first, once. With `protect`, no step writes outside the staging memory if an index or
  /// the count of a mask is bad; all masks must then be listed before the first such step.
  virtual void begin(std::vector<IndexCheck> checks, bool protect) = 0;

  /// Comes last. By now the first bad index of the checks is reported, even if no step has met it.
  virtual void end() = 0;

  /// Memory for temporaries that last until `end`, aligned to 64 bytes. At most once.
  virtual std::byte* staging(std::size_t bytes) = 0;

  /// A copy that the steps can read, in place of any earlier one.
  virtual const Constants* place(const Constants& constants) = 0;

  /// In a dry run the steps ask for their workspace, and write nothing else.
  virtual void set_dry_run(bool is_dry_run) = 0;

  /// May be called before `begin`. \pre The mask is not empty.
  virtual std::int64_t count_true(const Tensor& mask) = 0;

  /// Reports a wrong count. The lists are then zeros or valid coordinates.
  virtual void list(const MaskList& list) = 0;

  /// Without indices, all axes being slices: `out = x`, but `value` where there is a `mask` and it
  /// is true, or `x + value` under Reduce::add. With `hits_only`, only there is `out` written.
  virtual void transfer(const ScatterProblem& problem) = 0;

  /// `result = x[target]`. It only moves elements: `add` is not set.
  virtual void gather(const ScatterProblem& problem) = 0;

  /// `out[target]` = the reduction of `x[target]`, if `include_self`, and of the values that hit
  /// it; or `x[target]` if none does. `out.add` is not set.
  virtual void scatter(const ScatterProblem& problem) = 0;

  /// The gradient of `scatter`: shares `out_grad[target]` among the operands, of which the first's
  /// share goes to `out` and the points' to `result`. Either may be absent, and `result` has an
  /// element of its own for each point. `x` and `value` are there only under mul, amin and amax.
  virtual void share(const ScatterProblem& problem) = 0;

  /// `result` = the sum of `x[target]` over the axes along which `result` has stride 0, where
  /// `mask` is true if there is one. There may be no index, and then there may be an `out`: it gets
  /// 0 where `mask` is true and, unless `hits_only`, `x` elsewhere.
  virtual void sum(const ScatterProblem& problem) = 0;

 protected:
  ~Engine() = default;
};

template <class ExecSpace>
class Call;

/// Something to do with an Engine.
class EngineTask {
 public:
  virtual void operator()(Engine& engine) const = 0;

 protected:
  ~EngineTask() = default;
};

/// Run `task` on an Engine that reports to `call.index_errors`; the caller then has `call` report.
template <class ExecSpace>
void run_on_host_engine(Call<ExecSpace>& call, const EngineTask& task);

template <class ExecSpace>
void run_on_gpu_engine(Call<ExecSpace>& call, const EngineTask& task);

}  // namespace kograd::impl
