/// \file
/// The axes of a problem, in the order in which a regime loops over them.
#pragma once

#include "core/strided_indexer.hpp"
#include "scatter/host/strided_block.hpp"
#include "scatter/problem.hpp"

#include <algorithm>
#include <cstdint>

namespace kograd::impl::scatter::host {

/// What has a stride along an axis: the operands, the numbers of the cells, and each index.
namespace part {
enum : int { x, out_grad, out, value, mask, result, cell, index, count = index + max_rank };
}

using Strides = Offsets<part::count>;

const Operand& operand_of(const ScatterProblem& problem, int part);

/// The operand at the targets whose layout the regimes follow.
int leading_part(const ScatterProblem& problem);

/// Whether `out` is overwritten and is the very tensor `source`.
bool is_in_place(const ScatterProblem& problem, const Operand& source);

/// An axis of the points, or the range of one index. A *batch* axis is a line or a slice axis,
/// along which points cannot collide.
struct Axis {
  std::int64_t extent = 1;
  Role role = Role::slice;
  Strides strides{};

  bool is_batch() const { return role != Role::entry; }
};

/// Axes of extent 2 or more, the fastest first.
class Axes {
 public:
  Axis* begin() { return axes_; }
  Axis* end() { return axes_ + count_; }
  const Axis* begin() const { return axes_; }
  const Axis* end() const { return axes_ + count_; }
  bool is_empty() const { return count_ == 0; }

  void add(const Axis& axis) {
    if (axis.extent > 1) {
      axes_[count_++] = axis;
    }
  }

  Axis take(Axis* const axis) {
    std::rotate(axis, axis + 1, end());
    return axes_[--count_];
  }

  /// Keeps the order of equal keys. A key of 0 comes last, as a broadcast axis should.
  template <class Key>
  void sort_by(const Key& key) {
    const auto is_faster = [&](const Axis& a, const Axis& b) {
      return static_cast<std::uint64_t>(key(a)) - 1 < static_cast<std::uint64_t>(key(b)) - 1;
    };
    for (Axis* axis = begin(); axis != end(); ++axis) {
      std::rotate(std::upper_bound(begin(), axis, *axis, is_faster), axis, axis + 1);
    }
  }

  void sort_by_stride(int part);

  /// Joins neighbours of one role that every part steps through as if they were one.
  void merge();

  std::int64_t size() const;
  StridedIndexer<1> indexer(int part) const;
  Strides offsets(std::int64_t step) const;

 private:
  int count_ = 0;
  Axis axes_[max_axes];
};

/// The points as rows of columns. Without a batch axis to serve as columns, a row is one point.
struct LoopNest {
  Axes rows;
  Axis columns;
};

/// The axes of the points, in row-major order.
Axes point_axes(const ScatterProblem& problem);

/// The range of index `index`, with the strides of the operands at the targets.
Axis slot_axis(const ScatterProblem& problem, int index);

/// Says which batch axes may be the columns of a LoopNest.
enum class Columns : std::uint8_t { slices, lines_too };

/// The columns are the fastest axis of the targets, or of points that outweigh them, if that is
/// allowed. The rows follow the memory of the points as far as they can while the points of each
/// target stay in order.
LoopNest ordered_nest(const ScatterProblem& problem, Columns allowed);

}  // namespace kograd::impl::scatter::host
