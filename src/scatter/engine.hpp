/// \file
/// The steps from which the scatter and gather operators are composed. Hosts and GPUs each have one
/// Engine, which lives for one call and chooses a regime for each step.
#pragma once

#include "scatter/problem.hpp"

#include <kograd/impl/entry/scatter_plan_arguments.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kograd::impl::scatter {

/// An index tensor as the user gave it, so that an error can name a position in it. It is not
/// empty.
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

/// The elements that a scalar value, and a tensor of zeros or ones, point to.
struct Constants {
  alignas(16) std::byte scalar[16] = {};
  std::byte zeros[16] = {};
  std::uint8_t one = 1;
};

/// No step touches memory outside a tensor, whatever the indices hold. Steps run in the order in
/// which they are called, and only `count_true` may wait for the device.
class Engine {
 public:
  /// This is called first, once. With `protect`, no step writes outside the staging memory if an
  /// index or the count of a mask is bad. All masks must then be listed before the first step that
  /// writes.
  virtual void begin(std::vector<IndexCheck> checks, bool protect) = 0;

  /// This is called last. It reports the first bad index of the checks, even if no step has met it.
  virtual void end() = 0;

  /// Returns memory for temporaries that last until `end`, aligned to 64 bytes. It may be called
  /// once.
  virtual std::byte* staging(std::size_t bytes) = 0;

  /// Copies the constants to where the steps can read them, in place of any earlier ones.
  virtual const Constants* place(const Constants& constants) = 0;

  /// In a dry run the steps ask for their workspace, and write nothing else.
  virtual void set_dry_run(bool is_dry_run) = 0;

  /// May be called before `begin`. \pre The mask is not empty.
  virtual std::int64_t count_true(const Tensor& mask) = 0;

  /// Writes the coordinates of a mask's true elements. A wrong count is reported, and the lists
  /// then hold zeros or valid coordinates.
  virtual void list(const MaskList& list) = 0;

  /// An elementwise step without indices, all of whose axes are slices. It sets `out = x`. Where a
  /// `mask` is true it writes `value` instead, or `x + value` under Reduce::add. With `hits_only`
  /// it writes only there.
  virtual void transfer(const ScatterProblem& problem) = 0;

  /// `result = x[target]`. It only moves elements: `add` is not set.
  virtual void gather(const ScatterProblem& problem) = 0;

  /// Sets `out[target]` to the reduction of the values that hit it, with `x[target]` first if
  /// `include_self`. A target that no value hits gets `x[target]`. `out.add` is not set.
  virtual void scatter(const ScatterProblem& problem) = 0;

  /// The gradient of `scatter`. It divides `out_grad[target]` among the operands, and writes the
  /// gradient of `x` to `out` and that of each point to `result`. Either may be absent, and
  /// `result` has an element of its own for each point. `x` and `value` are there only under mul,
  /// amin and amax.
  virtual void scatter_grad(const ScatterProblem& problem) = 0;

  /// `result` = the sum of `x[target]` over the axes along which `result` has stride 0, where
  /// `mask` is true if there is one. There may be no index, and then there may be an `out`: it gets
  /// 0 where `mask` is true and, unless `hits_only`, `x` elsewhere.
  virtual void sum(const ScatterProblem& problem) = 0;

  /// `scatter`, or `scatter_grad` if there is an `out_grad`, with the segments that a plan has
  /// sorted.
  virtual void replay(const ScatterProblem& problem, const PlannedIndex& plan) = 0;

  /// Whether a `gather` with a plan is faster as a `replay`, which reads each target only once.
  virtual bool gathers_faster_by_replay(const ScatterProblem& /*problem*/) const { return false; }

 protected:
  ~Engine() = default;
};

}  // namespace kograd::impl::scatter
