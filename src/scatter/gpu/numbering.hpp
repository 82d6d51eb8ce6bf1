/// \file
/// Numbers the targets and the points of a problem for sorting. The *key* of a point is the number
/// of its target in memory order. Its *ordinal* is its own number, in an order that keeps that of
/// the entries.
#pragma once

#include "scatter/axes.hpp"
#include "scatter/gpu/params.hpp"

#include <cstdint>

namespace kograd::impl::scatter::gpu {

/// The operands of the indexers over targets, and over points.
enum : std::uint8_t { at_x, at_out_grad, at_out };
enum : std::uint8_t { at_value, at_result, at_index };

struct Tensors {
  TypedData x, out_grad, out, value, result;
  bool include_self;  ///< False under assign.
  bool hits_only;
  IndexGuard guard;

  Tensors() = default;
  Tensors(const ScatterProblem& problem, const IndexGuard& guard);
};

/// Renumbers the targets of lines that lie side by side: groups of 2^`bits` lines come one after
/// the other, so that the points of neighbouring keys are close to each other too.
struct Grouping {
  int bits = 0;  ///< 0 leaves the keys as they are.
  Divisor lines;
  std::int64_t slots = 0;  ///< The slots of a line, padded with some that no key has.

  KOGRAD_FUNCTION std::int64_t operator()(const std::int64_t key) const {
    const std::int64_t slot = lines.quotient(key);
    const std::int64_t line = key - slot * lines.value();
    return (((line >> bits) * slots + slot) << bits) + (line & ((1 << bits) - 1));
  }
};

/// The axes along which keys and ordinals count, the fastest first.
AxisOrder key_order(const ScatterProblem& problem, bool with_slices);
AxisOrder ordinal_order(const ScatterProblem& problem, bool with_slices);

struct Numbering {
  /// Without slices, a point or a target stands for its whole slice.
  Numbering(const ScatterProblem& problem, bool with_slices);

  Points keys;                ///< By ordinal; its first operand is the key.
  StridedIndexer<3> targets;  ///< By key.
  StridedIndexer<2> points;   ///< By ordinal.
};

struct KeysParams {
  StripLaunch grid;
  Grouping grouping;
  TypedData keys;
};

}  // namespace kograd::impl::scatter::gpu
