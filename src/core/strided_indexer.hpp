/// \file
/// Turns a flat count through some axes into an offset in each of several strided tensors.
#pragma once

#include "primitives/divisor.hpp"

#include <kograd/impl/base/tensor.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace kograd::impl {

/// One number for each tensor of an indexer, in elements.
template <int Operands>
struct Offsets {
  std::int64_t of[Operands];

  KOGRAD_FUNCTION std::int64_t& operator[](const int operand) { return of[operand]; }
  KOGRAD_FUNCTION std::int64_t operator[](const int operand) const { return of[operand]; }
};

/// Maps steps 0 to size - 1 to an offset in each operand. Axis 0 varies fastest, and one pass
/// along it is a *run*. There is always an axis 0, and no two axes could be merged.
template <int Operands>
struct StridedIndexer {
  struct Axis {
    Divisor extent;
    Offsets<Operands> stride;
  };

  std::int64_t size;
  int rank;
  Offsets<Operands> origin;
  Axis axes[max_axes];

  KOGRAD_FUNCTION std::int64_t run_length() const { return axes[0].extent.value(); }
  KOGRAD_FUNCTION std::int64_t run_stride(const int operand) const {
    return axes[0].stride[operand];
  }

  /// How many steps of its run come before `step`.
  KOGRAD_FUNCTION std::int64_t place_in_run(const std::int64_t step) const {
    return rank == 1 ? step : step - axes[0].extent.quotient(step) * run_length();
  }

  KOGRAD_FUNCTION Offsets<Operands> operator()(std::int64_t step) const {
    Offsets<Operands> offsets = origin;
    if (rank == 1) {
      advance(offsets, axes[0], step);
      return offsets;
    }
    KOGRAD_NO_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t outer = axes[axis].extent.quotient(step);
      advance(offsets, axes[axis], step - outer * axes[axis].extent.value());
      step = outer;
    }
    return offsets;
  }

  /// `(*this)(step)[operand]`, for an operand that is known only at run time.
  KOGRAD_FUNCTION std::int64_t offset(std::int64_t step, const int operand) const {
    std::int64_t sum = origin[operand];
    KOGRAD_NO_UNROLL
    for (int axis = 0; axis + 1 < rank; ++axis) {
      const std::int64_t outer = axes[axis].extent.quotient(step);
      sum += (step - outer * axes[axis].extent.value()) * axes[axis].stride[operand];
      step = outer;
    }
    return sum + step * axes[rank - 1].stride[operand];
  }

 private:
  KOGRAD_FUNCTION static void advance(Offsets<Operands>& offsets, const Axis& axis,
                                      const std::int64_t steps) {
    for (int operand = 0; operand < Operands; ++operand) {
      offsets[operand] += steps * axis.stride[operand];
    }
  }
};

/// Collects axes, the fastest first, and merges them into a StridedIndexer.
template <int Operands>
class IndexerBuilder {
 public:
  void add(const std::int64_t extent, const Offsets<Operands>& stride) {
    size_ *= extent;
    if (extent > 1) {
      axes_[rank_++] = {extent, stride};
    }
  }

  /// The steps in the order in which the axes were added.
  StridedIndexer<Operands> in_order() const {
    StridedIndexer<Operands> indexer{size_, 0, origin_, {}};
    for (int next = 0; next < rank_ && size_ > 0;) {
      Axis merged = axes_[next++];
      while (next < rank_ && continues(merged, axes_[next])) {
        merged.extent *= axes_[next++].extent;
      }
      indexer.axes[indexer.rank++] = {Divisor(merged.extent), merged.stride};
    }
    indexer.rank = std::max(indexer.rank, 1);
    return indexer;
  }

  /// The same steps, ordered so that operand `leader` moves up through memory.
  StridedIndexer<Operands> following(const int leader) const {
    IndexerBuilder sorted = *this;
    Axis* const axes = sorted.axes_;
    // A broadcast axis goes last: it would hide the unit stride behind it.
    const auto is_faster = [leader](const Axis& a, const Axis& b) {
      return a.stride[leader] != 0 &&
             (b.stride[leader] == 0 || a.stride[leader] < b.stride[leader]);
    };
    for (Axis* axis = axes; axis != axes + rank_; ++axis) {
      if (axis->stride[leader] < 0) {
        for (int operand = 0; operand < Operands; ++operand) {
          sorted.origin_[operand] += (axis->extent - 1) * axis->stride[operand];
          axis->stride[operand] = -axis->stride[operand];
        }
      }
      std::rotate(std::upper_bound(axes, axis, *axis, is_faster), axis, axis + 1);
    }
    return sorted.in_order();
  }

 private:
  struct Axis {
    std::int64_t extent;
    Offsets<Operands> stride;
  };

  static bool continues(const Axis& inner, const Axis& outer) {
    for (int operand = 0; operand < Operands; ++operand) {
      if (inner.stride[operand] * inner.extent != outer.stride[operand]) {
        return false;
      }
    }
    return true;
  }

  std::int64_t size_ = 1;
  int rank_ = 0;
  Offsets<Operands> origin_{};
  Axis axes_[max_axes]{};
};

/// The indexer of one operand, whose axes may merge further than those of all together.
template <int Operands>
StridedIndexer<1> indexer_of(const StridedIndexer<Operands>& indexer, const int operand) {
  IndexerBuilder<1> builder;
  for (int axis = 0; axis < indexer.rank; ++axis) {
    builder.add(indexer.axes[axis].extent.value(),
                Offsets<1>{{indexer.axes[axis].stride[operand]}});
  }
  StridedIndexer<1> single = builder.in_order();
  single.origin[0] = indexer.origin[operand];
  return single;
}

}  // namespace kograd::impl
