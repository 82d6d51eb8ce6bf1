/// \file
/// The shapes of a reduction, checked against each other.
#pragma once

#include "core/axes.hpp"
#include "core/overlap.hpp"

#include <kograd/quantiles.hpp>

#include <cstdint>
#include <optional>

namespace kograd::impl::select {

/// Splits the axes of x into kept and reduced ones, and checks the shape of the result against
/// them.
class Reduction {
 public:
  /// If `q` is a list, the result has a first axis for it.
  Reduction(const char* op, NamedTensor x, const Axes& axes, NamedTensor result,
            const Quantiles* q = nullptr);

  std::int64_t row_length() const;

  /// Calls `kept(extent, axis, result_axis, weight)` or `reduced(extent, axis, weight)` for each
  /// axis, starting with the last. `weight` is the axis's row-major stride among the kept axes or
  /// among the reduced ones. `result_axis` does not count the axis of q.
  template <class Kept, class Reduced>
  void visit(const Kept& kept, const Reduced& reduced) const {
    int result_axis = reduce_shape(shape_, reduced_, keepdim_).rank;
    std::int64_t rows = 1;
    std::int64_t positions = 1;
    for (int axis = shape_.rank - 1; axis >= 0; --axis) {
      const std::int64_t extent = shape_.extents[axis];
      if (reduced_[axis]) {
        reduced(extent, axis, positions);
        positions *= extent;
        result_axis -= keepdim_ ? 1 : 0;
      } else {
        kept(extent, axis, --result_axis, rows);
        rows *= extent;
      }
    }
  }

  /// Refuses a `count` whose shape is not that of the result without the axis of q.
  void check_count(const char* op, const Tensor& count) const;

 private:
  Shape shape_;
  AxisSet reduced_;
  bool keepdim_;
};

/// Splits a result or its index into the part for the first quantile and the stride to the next.
struct ByQuery {
  /// `q` is null for an operator that has none.
  ByQuery(const Tensor& tensor, const Quantiles* q);

  Tensor first;
  std::int64_t stride = 0;
};

/// Refuses an `index` whose shape is not that of `result`, followed by an axis of 2 if `has_pairs`.
void check_index(const char* op, const Tensor& index, NamedTensor result, bool has_pairs = true);

inline const Tensor* if_present(const std::optional<Tensor>& tensor) {
  return tensor ? &*tensor : nullptr;
}

}  // namespace kograd::impl::select
