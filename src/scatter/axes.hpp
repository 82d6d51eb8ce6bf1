/// \file
/// Orders the axes of a problem, and builds StridedIndexers over them whose strides count bytes.
#pragma once

#include "core/strided_indexer.hpp"
#include "primitives/batch.hpp"
#include "scatter/problem.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace kograd::impl::scatter {

/// A list of some axes of a problem, the fastest first. The number `max_axes + i` stands for the
/// axis of the targets along which index `i` moves.
class AxisOrder {
 public:
  AxisOrder() = default;

  /// The axes with one of `roles`, in row-major order.
  AxisOrder(const ScatterProblem& problem, std::initializer_list<Role> roles);

  void append(const int axis) { axes_[size_++] = axis; }
  void append_indices(const ScatterProblem& problem);

  /// Sorts the axes by their strides in `leader`. Those of stride 0 go last.
  AxisOrder& follow(const Operand& leader);

  /// Moves one of its axes to the front.
  AxisOrder& begin_with(int axis);

  /// Puts the entry axes back into row-major order, in the places that they hold now.
  AxisOrder& keep_entries_in_order(const ScatterProblem& problem);

  const int* begin() const { return axes_.data(); }
  const int* end() const { return axes_.data() + size_; }

 private:
  std::array<int, max_axes + max_rank> axes_{};
  int size_ = 0;
};

std::int64_t extent_along(const ScatterProblem& problem, int axis);

/// An index counts as an entry axis: the targets of a line differ along it, as its entries do.
Role role_of(const ScatterProblem& problem, int axis);

/// The stride in elements.
std::int64_t& stride_of(Operand& operand, int axis);

/// The stride in bytes, or 0 for an absent operand.
std::int64_t stride_along(const Operand& operand, int axis);

Operand operand_of(const Index& index);
TypedData data_of(const Operand& operand);

/// The operands whose layout the kernels follow, at the targets and at the points.
const Operand& target_leader(const ScatterProblem& problem);
const Operand& point_leader(const ScatterProblem& problem);

template <std::size_t N>
StridedIndexer<N> indexer_along(const ScatterProblem& problem, const AxisOrder& order,
                                const std::array<Operand, N>& operands) {
  IndexerBuilder<N> builder;
  for (const int axis : order) {
    Offsets<N> strides{};
    for (std::size_t operand = 0; operand < N; ++operand) {
      strides[static_cast<int>(operand)] = stride_along(operands[operand], axis);
    }
    builder.add(extent_along(problem, axis), strides);
  }
  return builder.in_order();
}

/// Describes a copy from one operand to another of its type, along some axes of the problem.
ScatterProblem copy_along(const ScatterProblem& problem, const AxisOrder& order,
                          const Operand& from, const Operand& to);

/// Whether the slice axes are the fastest axes of the targets, and span at least `bytes`.
bool has_wide_slices(const ScatterProblem& problem, std::int64_t bytes);

/// Whether they are the fastest axes of the points' data, and span at least `bytes`.
bool has_wide_points(const ScatterProblem& problem, std::int64_t bytes);

}  // namespace kograd::impl::scatter
