#include "scatter/index_map.hpp"

#include "core/error.hpp"
#include "core/tensor.hpp"

#include <algorithm>
#include <cstdlib>

namespace kograd::impl::scatter {
namespace {

void check_point_count(const char* op, const Shape& shape) {
  std::int64_t count = 1;
  bool overflows = false;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const std::int64_t extent = std::max<std::int64_t>(shape.extents[axis], 1);
    overflows = overflows || __builtin_mul_overflow(count, extent, &count);
  }
  if (overflows || element_count(shape) > max_visited_elements) {
    refuse(op, "the selection has shape " + to_string(shape) + ", which is more than 2^56 points");
  }
}

}  // namespace

IndexMap::IndexMap(const char* op, const Shape& x_shape, const Shape& shape)
    : x_shape_(x_shape), shape_(shape) {
  check_point_count(op, shape);
}

void IndexMap::add_axis(const int axis, const std::int64_t extent, const int x_axis,
                        const std::int64_t step) {
  if (extent != 1) {
    const int place = points_.shape.rank++;
    points_.shape.extents[place] = extent;
    points_.roles[place] = x_axis == no_axis ? Role::entry : Role::slice;
    axes_[place] = {axis, x_axis, step};
  }
}

Index& IndexMap::append_index(const Tensor& index, const int x_axis, const std::int64_t extent) {
  indexed_axes_[points_.index_count] = x_axis;
  Index& added = points_.indices[points_.index_count++];
  added = {index.data, index.type, extent};
  for (int place = 0; place < points_.shape.rank; ++place) {
    added.strides[place] = index.strides[axes_[place].axis];
    if (added.strides[place] != 0 && points_.roles[place] == Role::slice) {
      points_.roles[place] = Role::line;
    }
  }
  return added;
}

void IndexMap::add_index(const Tensor& index, const int x_axis) {
  append_index(index, x_axis, x_shape_.extents[x_axis]);
}

void IndexMap::add_listed_mask(const MaskList& list, const int axis, const int* x_axes) {
  const int index_count = x_axes == nullptr ? 0 : list.parts.rank;
  lists_.push_back({list, points_.index_count, index_count});
  Tensor coordinates{nullptr, DType::i64, shape_};
  coordinates.strides[axis] = list.count == 1 ? 0 : 1;
  for (int part = 0; part < index_count; ++part) {
    append_index(coordinates, x_axes[part], list.parts.extents[part]);
  }
}

void IndexMap::filter_by(const Tensor& mask, const int x_axis) {
  points_.mask = {mask.data, mask.type};
  for (int place = 0; place < points_.shape.rank; ++place) {
    const int mask_axis = axes_[place].x_axis - x_axis;
    if (mask_axis >= 0 && mask_axis < mask.shape.rank) {
      points_.mask.strides[place] = mask.strides[mask_axis];
    }
  }
}

bool IndexMap::is_empty() const { return points_.point_count() == 0 || points_.slot_count() == 0; }

bool IndexMap::is_dense() const {
  return points_.slot_count() <= ScatterProblem::max_targets_per_point * points_.count(Role::entry);
}

bool IndexMap::is_dense_cover() const {
  return !is_empty() && is_dense() && points_.target_count() == element_count(x_shape_);
}

std::int64_t IndexMap::list_size() const {
  std::int64_t size = 0;
  for (const ListedMask& mask : lists_) {
    size += mask.list.count * mask.list.parts.rank;
  }
  return size;
}

void IndexMap::list_masks(Engine& engine, std::int64_t* room) {
  for (ListedMask& mask : lists_) {
    mask.list.lists = room;
    engine.list(mask.list);
    for (int part = 0; part < mask.index_count; ++part) {
      points_.indices[mask.first_index + part].data = room + part * mask.list.count;
    }
    room += mask.list.count * mask.list.parts.rank;
  }
}

ScatterProblem IndexMap::problem(const DType type) const {
  ScatterProblem problem = points_;
  problem.type = type;
  problem.hits_only = !is_dense();
  problem.is_conflict_free = is_unique();
  return problem;
}

Operand IndexMap::at_targets(const Tensor& tensor) const {
  std::int64_t offset = 0;
  for (int x_axis = 0; x_axis < x_shape_.rank; ++x_axis) {
    offset += starts_[x_axis] * tensor.strides[x_axis];
  }
  Operand operand{static_cast<std::byte*>(tensor.data) + offset * size_of(tensor.type),
                  tensor.type};
  for (int place = 0; place < points_.shape.rank; ++place) {
    const Axis& axis = axes_[place];
    operand.strides[place] = axis.x_axis == no_axis ? 0 : axis.step * tensor.strides[axis.x_axis];
  }
  for (int index = 0; index < points_.index_count; ++index) {
    // The stride of an axis of extent 1 may be any number.
    operand.slot_strides[index] =
        points_.indices[index].extent == 1 ? 0 : tensor.strides[indexed_axes_[index]];
  }
  return operand;
}

Operand IndexMap::at_points(const Tensor& tensor) const {
  Operand operand{tensor.data, tensor.type};
  for (int place = 0; place < points_.shape.rank; ++place) {
    operand.strides[place] = tensor.strides[axes_[place].axis];
  }
  return operand;
}

bool IndexMap::is_stretched(const Tensor& tensor) const {
  return std::any_of(axes_, axes_ + points_.shape.rank,
                     [&](const Axis& axis) { return tensor.strides[axis.axis] == 0; });
}

Operand IndexMap::packed(void* data, const DType type, const Tensor& model,
                         const bool with_slices) const {
  const Operand targets = at_targets(model);
  const auto pitch = [&](const int place) {
    return std::abs(points_.roles[place] == Role::entry ? targets.slot_strides[0]
                                                        : targets.strides[place]);
  };
  // Inner axes first; of equal pitches, the later axis.
  int order[max_rank] = {};
  for (int place = 0; place < points_.shape.rank; ++place) {
    int position = place;
    for (; position > 0 && pitch(order[position - 1]) >= pitch(place); --position) {
      order[position] = order[position - 1];
    }
    order[position] = place;
  }

  Operand operand{data, type};
  std::int64_t stride = 1;
  for (int position = 0; position < points_.shape.rank; ++position) {
    const int place = order[position];
    if (with_slices || points_.roles[place] != Role::slice) {
      operand.strides[place] = stride;
      stride *= points_.shape.extents[place];
    }
  }
  return operand;
}

}  // namespace kograd::impl::scatter
