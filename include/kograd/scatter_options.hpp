/// \file
/// The options of the scatter and gather operators.
#pragma once

#include <cstdint>

namespace kograd {

/// How the operands of one target become its result.
enum class Reduce : std::uint8_t { assign, add, mul, mean, amin, amax };

struct PutOptions {
  Reduce reduce = Reduce::assign;

  /// Whether the element of `x` is the first operand of a target that is hit.
  bool include_self = true;

  /// Off the axis: whether an extent of 1 in `index` or in `x` stretches over the other. If not,
  /// `index` may be smaller than `x`, and addresses its leading part.
  bool broadcast = true;
};

struct TakeOptions {
  /// As in PutOptions.
  bool broadcast = true;
};

struct IndexPutOptions {
  /// Adds the values to `x` instead of replacing its elements.
  bool accumulate = false;
};

}  // namespace kograd
