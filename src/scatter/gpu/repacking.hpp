/// \file
/// Where the layout of an operand would waste most of each sector, a route works on a transposed
/// copy in the workspace.
#pragma once

#include "core/workspace_layout.hpp"
#include "scatter/gpu/numbering.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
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

  Side sides[2];    ///< The fastest axis of each operand.
  Walk<4> patches;  ///< The two operands, and the first coordinate on each side.
  Data from, to;
  Threads threads;
  Guard guard;
};

/// What runs before and after a route.
struct Repacking {
  std::vector<TransposePlan> before, after;
};

/// A route is planned for `problem()` and `setting()`, and then redirected to the copies.
class Repacker {
 public:
  /// Role::slice packs the slices of the points' operands. Role::line packs each line, of all.
  Repacker(const ScatterProblem& problem, Role packed, const Setting& setting);
  Repacker(const Repacker&) = delete;
  Repacker& operator=(const Repacker&) = delete;

  /// Of the copies; 0 if no operand needs one.
  std::size_t bytes() const { return layout_.bytes(); }

  const ScatterProblem& problem() const { return problem_; }
  const Setting& setting() const { return setting_; }

  /// `index` is that of a plan with packed lines.
  Repacking redirect(Tensors& tensors, Data* index = nullptr) const;

 private:
  enum Name : std::uint8_t { x, out_grad, out, value, result, first_index, names };

  struct Copy {
    Operand original, packed;
    int fastest[2];  ///< The axis of each, but for the slices that they keep together.
    Placed<std::byte> place;
  };

  std::optional<Copy> copy_of(const Operand& operand, Role packed);
  TransposePlan plan_transpose(const Copy& copy, bool is_back) const;

  ScatterProblem problem_;
  Setting setting_;
  std::array<std::optional<Copy>, names> copies_;
  bool is_in_place_ = false;
  WorkspaceLayout layout_;
  std::byte* workspace_ = nullptr;
};

}  // namespace kograd::impl::gpu
