/// \file
/// Copies operands into the workspace in a better layout. A route works on such copies if the
/// user's layout would waste most of each sector, or rules the route out.
#pragma once

#include "primitives/workspace_layout.hpp"
#include "scatter/gpu/numbering.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace kograd::impl::scatter::gpu {

/// A tiled transpose from operand 0 to operand 1. A team moves one *patch* through shared memory.
struct TransposeParams {
  struct Side {
    std::int64_t extent;
    Offsets<2> strides;
    int bits;  ///< A patch spans 2^this elements.
    int staged_stride;
  };

  Side sides[2];              ///< The fastest axis of each operand.
  StridedIndexer<4> patches;  ///< The two operands, and the first coordinate on each side.
  TypedData from, to;
  League threads;
  IndexGuard guard;
};

using CopyParams = std::variant<TransposeParams, TransferParams>;

/// What runs before and after a route.
struct Repacking {
  std::vector<CopyParams> before, after;
};

enum class Packing : std::uint8_t {
  slices,  ///< Makes the slices contiguous, in the operands at the points.
  lines,   ///< Makes each line contiguous, in all operands.
  flat,    ///< Makes keys and ordinals step evenly through all operands but the indices.
};

/// The parameters of a route are computed twice from `problem()` and `setup()`. The first time asks
/// for the workspace. The second follows `place`, which gives the copies their addresses in it.
class Repacker {
 public:
  Repacker(const ScatterProblem& problem, Packing packing, const LaunchSetup& setup);
  Repacker(const Repacker&) = delete;
  Repacker& operator=(const Repacker&) = delete;

  /// The size of the copies, or 0 if no operand needs one.
  std::size_t bytes() const { return layout_.bytes(); }

  const ScatterProblem& problem() const { return problem_; }
  const LaunchSetup& setup() const { return setup_; }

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
  CopyParams copy_params(const Copy& copy, bool is_back) const;
  TransposeParams transpose_params(const Operand& from, const Operand& to, const AxisOrder& all,
                                   const int (&axes)[2]) const;

  ScatterProblem problem_;
  Operand index_;
  LaunchSetup setup_;
  std::array<std::optional<Copy>, names> copies_;
  bool is_in_place_ = false;
  WorkspaceLayout layout_;
  std::byte* workspace_ = nullptr;
};

}  // namespace kograd::impl::scatter::gpu
