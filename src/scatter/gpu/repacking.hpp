/// \file
/// Where the layout of an operand would waste most of each sector, or bar a route, that works on a
/// copy in the workspace.
#pragma once

#include "core/workspace_layout.hpp"
#include "scatter/gpu/numbering.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace kograd::impl::gpu {

/// Copies `from` to `to`, which are operands 0 and 1. A team moves a *patch* through scratch.
struct TransposePlan {
  struct Side {
    std::int64_t extent;
    Offsets<2> strides;
    int bits;  ///< A patch spans 2^this elements.
    int staged_stride;
  };

  Side sides[2];              ///< The fastest axis of each operand.
  StridedIndexer<4> patches;  ///< The two operands, and the first coordinate on each side.
  Data from, to;
  Threads threads;
  Guard guard;
};

using CopyPlan = std::variant<TransposePlan, TransferPlan>;

/// What runs before and after a route.
struct Repacking {
  std::vector<CopyPlan> before, after;
};

enum class Packing : std::uint8_t {
  slices,  ///< Those of the points' operands.
  lines,   ///< Each line, of all operands.
  flat,    ///< Keys and ordinals step evenly through all operands but the indices.
};

/// A route is planned twice for `problem()` and `setting()`: to ask for its workspace, and again
/// once `place` has given the copies their addresses in it.
class Repacker {
 public:
  Repacker(const ScatterProblem& problem, Packing packing, const Setting& setting);
  Repacker(const Repacker&) = delete;
  Repacker& operator=(const Repacker&) = delete;

  /// Of the copies; 0 if no operand needs one.
  std::size_t bytes() const { return layout_.bytes(); }

  const ScatterProblem& problem() const { return problem_; }
  const Setting& setting() const { return setting_; }

  Repacking place();

 private:
  enum Name : std::uint8_t { x, out_grad, out, value, result, first_index, names };

  struct Copy {
    Operand original, packed;
    int fastest[2];  ///< The axis of each, but for the slices that they keep together.
    Placed<std::byte> place;
  };

  Operand* operand_named(int name);
  std::optional<Copy> transposed_copy(const Operand& operand, Role packed);
  std::optional<Copy> flat_copy(const Operand& operand, const AxisOrder& order);
  Copy copy_in_order(const Operand& operand, const AxisOrder& order, int fastest, int wanted);
  CopyPlan plan_copy(const Copy& copy, bool is_back) const;
  TransposePlan plan_transpose(const Operand& from, const Operand& to, const AxisOrder& all,
                               const int (&axes)[2]) const;

  ScatterProblem problem_;
  Operand index_;
  Setting setting_;
  std::array<std::optional<Copy>, names> copies_;
  bool is_in_place_ = false;
  WorkspaceLayout layout_;
  std::byte* workspace_ = nullptr;
};

}  // namespace kograd::impl::gpu
