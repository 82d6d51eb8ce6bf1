/// \file
/// The one form in which every scatter and gather operator reaches a backend.
///
/// A problem has *points*, the coordinates of its shape. The indices give each point a *slot*, and
/// the slot and the point's coordinates give its *target*. Points can share a target only if they
/// differ on entry axes alone, and they arrive there in row-major order. All targets that some
/// index values would give are the *region*.
#pragma once

#include <kograd/impl/base/tensor.hpp>
#include <kograd/scatter_options.hpp>
#include <kograd/summation.hpp>

#include <cstdint>

namespace kograd::impl::scatter {

enum class Role : std::uint8_t {
  entry,  ///< The targets have no such axis: their stride is 0.
  line,   ///< The targets have it, and so has some index.
  slice,  ///< The targets have it, and every index has stride 0.
};

/// A tensor of data, seen from the points. It is absent if `data` is null.
struct Operand {
  void* data = nullptr;
  DType type = DType::unsupported;

  /// Whether a step adds to the operand instead of overwriting it. It then leaves an element alone
  /// where the addend is zero.
  bool add = false;

  std::int64_t strides[max_axes] = {};       ///< Along the axes of the shape.
  std::int64_t slot_strides[max_rank] = {};  ///< Along each index; 0 unless it holds targets.

  explicit operator bool() const { return data != nullptr; }
};

/// A tensor of i32 or i64 coordinates, valid from -extent to extent - 1.
struct Index {
  const void* data = nullptr;
  DType type = DType::i64;
  std::int64_t extent = 0;
  std::int64_t strides[max_axes] = {};  ///< Along the axes of the shape.
};

/// Counts a negative index from the end. The result is below `extent` only if the index is valid.
KOGRAD_FUNCTION std::uint64_t wrap_index(const std::int64_t index, const std::int64_t extent) {
  return static_cast<std::uint64_t>(index < 0 ? index + extent : index);
}

/// No extent is 0, of the shape or of an index. Each step of an Engine says which operands it uses.
struct ScatterProblem {
  Shape shape;
  Role roles[max_axes] = {};

  int index_count = 0;
  Index indices[max_rank];

  // At the targets.
  Operand x;
  Operand out_grad;
  Operand out;  ///< Written: the result of a put, or x_grad.

  // At the points.
  Operand value;
  Operand mask;    ///< One byte an element, true unless 0.
  Operand result;  ///< Written: the result of a take, or value_grad.

  /// The type of all operands but `mask`. Beside f16 and bf16, a `result` of `scatter_grad` and an
  /// `x` of `sum` may be f32. It is complex only under Reduce::mul: otherwise the components are a
  /// slice axis. Where elements are only moved, it is i8, i16, i32 or i64, whatever KOGRAD_TYPES
  /// lists.
  DType type = DType::unsupported;

  Reduce reduce = Reduce::assign;
  bool include_self = true;
  Summation summation = Summation::repeatable;

  /// Only targets that are hit are written, at a cost that follows the number of points; `out` may
  /// then be the operand that it derives from, and in a `scatter` it holds `x` already. Otherwise
  /// the whole region is written, and it has at most `max_targets_per_point` targets for each
  /// point.
  bool hits_only = false;

  /// The points may be applied in any order, or all at once: no two share a target, or those that
  /// do assign the same value.
  bool is_conflict_free = false;

  static constexpr std::int64_t max_targets_per_point = 8;

  /// The product of the extents of the axes with this role.
  std::int64_t count(const Role role) const {
    std::int64_t product = 1;
    for (int axis = 0; axis < shape.rank; ++axis) {
      product *= roles[axis] == role ? shape.extents[axis] : 1;
    }
    return product;
  }

  std::int64_t slot_count() const {
    std::int64_t product = 1;
    for (int index = 0; index < index_count; ++index) {
      product *= indices[index].extent;
    }
    return product;
  }

  std::int64_t point_count() const {
    return count(Role::entry) * count(Role::line) * count(Role::slice);
  }
  std::int64_t target_count() const {
    return slot_count() * count(Role::line) * count(Role::slice);
  }
};

}  // namespace kograd::impl::scatter
