/// \file
/// From the axes of a problem to walks whose strides count bytes.
#pragma once

#include "scatter/gpu/points.hpp"
#include "scatter/problem.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace kograd::impl::gpu {

/// Some axes of a problem, the fastest first. Numbers from `max_axes` on stand for its indices.
class AxisOrder {
 public:
  AxisOrder() = default;

  /// The axes with one of `roles`, in row-major order.
  AxisOrder(const ScatterProblem& problem, std::initializer_list<Role> roles);

  void append(const int axis) { axes_[size_++] = axis; }
  void append_indices(const ScatterProblem& problem);

  /// Sorts by the strides of `leader`. Axes that it does not move along go last.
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

/// In elements.
std::int64_t& stride_of(Operand& operand, int axis);

/// In bytes, and 0 for an absent operand.
std::int64_t stride_along(const Operand& operand, int axis);

Operand operand_of(const Index& index);
Data data_of(const Operand& operand);

/// The operand that stands for the targets, and the one that stands for the points' data.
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

Points points_along(const ScatterProblem& problem, const AxisOrder& order,
                    const std::array<Operand, Points::operands>& operands);

/// The transfer from one operand to another of its type, along some axes of the problem.
ScatterProblem copy_along(const ScatterProblem& problem, const AxisOrder& order,
                          const Operand& from, const Operand& to);

/// Whether the nearest neighbours of a target are in its own slice, and fill at least `bytes`.
bool has_wide_slices(const ScatterProblem& problem, std::int64_t bytes);

/// The same for the data of a point.
bool has_wide_points(const ScatterProblem& problem, std::int64_t bytes);

}  // namespace kograd::impl::gpu
