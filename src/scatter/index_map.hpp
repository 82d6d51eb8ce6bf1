/// \file
/// The map from the points of a call to the elements of `x`. An index along an axis and a key are
/// both turned into one.
#pragma once

#include "scatter/engine.hpp"

#include <cstdint>
#include <vector>

namespace kograd::impl::scatter {

/// `map_along_axis` or `map_by_key` builds it. It holds only indices and masks, and gives each
/// tensor of data its strides in a ScatterProblem.
class IndexMap {
 public:
  /// Stands for the axis of `x`, where only the indices move along an axis of the points.
  static constexpr int no_axis = -1;

  /// Refuses a `shape` with more points than any call could visit.
  IndexMap(const char* op, const Shape& x_shape, const Shape& shape);

  /// The first target has this coordinate on `x_axis`.
  void start_at(int x_axis, std::int64_t start) { starts_[x_axis] = start; }

  /// Adds an axis of the points. A step along it is one along `axis` of `shape()`, and `step`
  /// along `x_axis`. All axes come before any index or mask.
  void add_axis(int axis, std::int64_t extent, int x_axis, std::int64_t step = 1);

  /// Adds coordinates on `x_axis`. `index` has `shape()`.
  void add_index(const Tensor& index, int x_axis);

  /// Has `end` report the first bad element of the index tensor.
  void add_check(const IndexCheck& check) { checks_.push_back(check); }

  /// Adds a mask whose true elements are listed along `axis` of `shape()`. Part `p` of its
  /// positions steps along `x_axes[p]`; a mask of rank 0 has null there, and is only counted.
  /// A list of one element stretches.
  void add_listed_mask(const MaskList& list, int axis, const int* x_axes);

  /// Keeps only the points where `mask`, which lies over the axes of `x` from `x_axis` on, is true.
  void filter_by(const Tensor& mask, int x_axis);

  /// Says that the index is that of `plan`, which has checked it already.
  void use_plan(const PlannedIndex& plan) {
    plan_ = &plan;
    checks_.clear();
  }
  const PlannedIndex* plan() const { return plan_; }

  /// Says that no two points have one target.
  void mark_unique() { is_unique_ = true; }

  /// The shape of the result of a take, to which a value stretches.
  const Shape& shape() const { return shape_; }

  /// Whether there is no point, or every point is an error. No step may then use this map.
  bool is_empty() const;

  bool is_unique() const { return is_unique_ || points_.count(Role::entry) == 1; }

  /// Whether the targets are all of `x`, and so few for each point that one step may write them
  /// all.
  bool is_dense_cover() const;

  /// Whether an index or the count of a mask can turn out to be bad on the device.
  bool may_fail() const { return !checks_.empty() || !lists_.empty(); }

  const std::vector<IndexCheck>& checks() const { return checks_; }

  /// How many coordinates `list_masks` writes.
  std::int64_t list_size() const;
  void list_masks(Engine& engine, std::int64_t* room);

  /// Returns a problem with the points, indices and mask, and no other operand. Its flags suit a
  /// step that writes no target. \pre !is_empty(), here and below.
  ScatterProblem problem(DType type) const;

  /// Returns the operand for a tensor with the shape of `x`.
  Operand at_targets(const Tensor& tensor) const;

  /// Returns the operand for a tensor with `shape()`.
  Operand at_points(const Tensor& tensor) const;

  /// Whether `tensor`, which has `shape()`, gives several points one element.
  bool is_stretched(const Tensor& tensor) const;

  /// A temporary with an element for each point, or with one for all of a slice. Its axes nest as
  /// those of `model`, a tensor of the shape of `x`, so that both have the same unit stride.
  Operand packed(void* data, DType type, const Tensor& model, bool with_slices) const;

  std::int64_t point_count() const { return points_.point_count(); }
  std::int64_t slice_size() const { return points_.count(Role::slice); }
  bool has_index() const { return points_.index_count > 0; }
  bool is_filtered() const { return static_cast<bool>(points_.mask); }

 private:
  struct Axis {
    int axis;
    int x_axis;
    std::int64_t step;
  };

  struct ListedMask {
    MaskList list;
    int first_index;
    int index_count;
  };

  Index& append_index(const Tensor& index, int x_axis, std::int64_t extent);
  bool is_dense() const;

  Shape x_shape_;
  Shape shape_;
  ScatterProblem points_;  // It has no axis of extent 1.
  Axis axes_[max_rank] = {};
  int indexed_axes_[max_rank] = {};
  std::int64_t starts_[max_rank] = {};
  std::vector<IndexCheck> checks_;
  std::vector<ListedMask> lists_;
  const PlannedIndex* plan_ = nullptr;
  bool is_unique_ = false;
};

}  // namespace kograd::impl::scatter
